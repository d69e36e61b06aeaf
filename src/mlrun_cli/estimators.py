"""The estimators that scikit-learn lacks. Saved models name this module: never move it."""

# scikit-learn's base classes have no type annotations.
# mypy: allow-subclassing-any

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from mlrun_cli.errors import FitError, SettingError
from mlrun_cli.formulas import evaluate


class Derive(TransformerMixin, BaseEstimator):
    """Add a column for each formula, then drop the columns that only fed them."""

    def __init__(self, formulas: dict[str, str], drop: list[str] | tuple[str, ...] = ()) -> None:
        self.formulas = formulas
        self.drop = drop

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        return self

    def transform(self, X: Any) -> Any:
        named = isinstance(X, pd.DataFrame)
        frame = X.copy(deep=False) if named else pd.DataFrame(X, columns=self.feature_names_in_)
        for name, formula in self.formulas.items():
            frame[name] = evaluate(formula, frame)
        return frame.drop(columns=list(self.drop))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = dict.fromkeys([*self.feature_names_in_, *self.formulas])
        return np.array([name for name in names if name not in self.drop], dtype=object)


class DateParts(TransformerMixin, BaseEstimator):
    """One date column as numbers: a running count of days, and its place in the calendar."""

    def __init__(self, date_format: str | None = None) -> None:
        self.date_format = date_format

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        has_times = self._dates(X).dt.hour.gt(0).any()
        self.parts_ = ["year", "month", "day", "day_of_week", *(["hour"] if has_times else [])]
        return self

    def transform(self, X: Any) -> np.ndarray:
        dates = self._dates(X)
        days = (dates - pd.Timestamp(0).as_unit("s")) / np.timedelta64(1, "D")
        parts = [days, *(getattr(dates.dt, part) for part in self.parts_)]
        return np.column_stack([part.to_numpy(float, na_value=np.nan) for part in parts])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        (name,) = self.feature_names_in_ if input_features is None else input_features
        return np.array([f"{name}_{part}" for part in ("days", *self.parts_)], dtype=object)

    def _dates(self, X: Any) -> Any:
        cells = pd.DataFrame(X).iloc[:, 0]
        return pd.to_datetime(cells, format=self.date_format, utc=True).dt.tz_localize(None)


class OutlierFilter(BaseEstimator):
    """Mark with -1 the rows that have a value far from the rest of its column.

    Far is `threshold` interquartile ranges beyond the quartiles (`iqr`), or `threshold`
    standard deviations from the mean (`zscore`). Blanks and columns without spread never are.
    """

    def __init__(self, method: str = "iqr", threshold: float = 3.0) -> None:
        self.method = method
        self.threshold = threshold

    def check_params(self) -> None:
        _require("method", self.method in ("iqr", "zscore"), "iqr or zscore")
        _require("threshold", _is_positive(self.threshold), "a number above 0")

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_params()
        table = pd.DataFrame(np.asarray(X, dtype=float))
        if self.method == "iqr":
            low, high = table.quantile(0.25), table.quantile(0.75)
            spread = high - low
        else:
            low = high = table.mean()
            spread = table.std(ddof=0)
        reach = self.threshold * spread.where(spread > 0, np.inf)
        self.low_, self.high_ = (low - reach).to_numpy(), (high + reach).to_numpy()
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        values = np.asarray(X, dtype=float)
        self.fit(values)
        return np.where(((values < self.low_) | (values > self.high_)).any(axis=1), -1, 1)


class _GradientDescent(BaseEstimator):
    """Steps against the gradient of the mean cost, from zero, until it is under `tol`.

    The learning rate `auto` is the inverse of the cost's greatest curvature: it cannot diverge.
    """

    def __init__(
        self, learning_rate: float | str = "auto", max_iter: int = 10_000, tol: float = 1e-4
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol

    def check_params(self) -> None:
        rate = self.learning_rate
        _require("learning_rate", rate == "auto" or _is_positive(rate), "auto or a number above 0")
        _require("max_iter", _is_positive(self.max_iter, Integral), "a whole number above 0")
        _require("tol", self.tol == 0 or _is_positive(self.tol), "a number, 0 or more")

    def _costs_and_errors(self, scores: np.ndarray, targets: np.ndarray) -> tuple[Any, Any]:
        """Each row's cost, and its derivative by the row's scores."""
        raise NotImplementedError

    def _descend(self, X: np.ndarray, targets: np.ndarray, weights: Any, curvature: float) -> None:
        rate: Any = self.learning_rate
        self.check_params()
        shares = np.ones(len(X)) if weights is None else np.asarray(weights, dtype=float)
        shares = shares / shares.sum()
        design = np.column_stack([np.ones(len(X)), X])
        if rate == "auto":
            rate = 1 / (curvature * np.linalg.norm(design * np.sqrt(shares)[:, None], 2) ** 2)

        theta = np.zeros((design.shape[1], targets.shape[1]))
        history: list[float] = []
        for _ in range(self.max_iter):
            costs, errors = self._costs_and_errors(design @ theta, targets)
            history.append(float(shares @ costs))
            gradient = design.T @ (errors * shares[:, None])
            converged = np.abs(gradient).max() <= self.tol
            if converged or not history[-1] <= 1e6 * history[0]:
                break
            theta -= rate * gradient
        if not history[-1] <= history[0]:
            raise FitError(
                f"gradient_descent diverged: its cost rose from {history[0]:.4g} to "
                f"{history[-1]:.4g} in {len(history) - 1:,} steps. "
                f"Lower learning_rate from {rate:g}, or scale the features."
            )
        if not converged:
            message = f"gradient_descent did not converge in {self.max_iter:,} steps."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.intercept_, self.coef_ = theta[0], theta[1:].T
        self.cost_history_, self.n_iter_ = np.array(history), len(history)

    def _scores(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_


class GradientDescentRegressor(RegressorMixin, _GradientDescent):
    """Least squares. The cost is half the mean squared error."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True)
        self._descend(X, y[:, None], sample_weight, curvature=1.0)
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: Any) -> Any:
        return self._scores(X)

    def _costs_and_errors(self, scores: np.ndarray, targets: np.ndarray) -> tuple[Any, Any]:
        errors = scores - targets
        return errors[:, 0] ** 2 / 2, errors


class GradientDescentClassifier(ClassifierMixin, _GradientDescent):
    """Logistic regression without a penalty. The cost is the log loss."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("gradient_descent needs more than one class.")
        columns = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        self._descend(X, (y[:, None] == columns).astype(float), sample_weight, curvature=0.5)
        return self

    def predict_proba(self, X: Any) -> Any:
        scores = self._scores(X)
        return expit(np.hstack([-scores, scores])) if scores.shape[1] == 1 else softmax(scores, 1)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _costs_and_errors(self, scores: np.ndarray, targets: np.ndarray) -> tuple[Any, Any]:
        if scores.shape[1] == 1:
            return (np.logaddexp(0, scores) - targets * scores)[:, 0], expit(scores) - targets
        logs = log_softmax(scores, axis=1)
        return -(targets * logs).sum(axis=1), np.exp(logs) - targets


class LabelEncoded(ClassifierMixin, BaseEstimator):
    """Any labels, for a classifier that takes only 0, 1, 2 and so on."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        return self.classes_[self.estimator_.predict(np.asarray(X))]

    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(np.asarray(X))

    @property
    def feature_importances_(self) -> Any:
        return self.estimator_.feature_importances_


def _is_positive(value: Any, kind: Any = Real) -> bool:
    return isinstance(value, kind) and bool(value > 0)


def _require(param: str, holds: bool, rule: str) -> None:
    if not holds:
        raise SettingError(param, f"must be {rule}.")
