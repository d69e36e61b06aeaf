"""A fitted pipeline in ONNX, step by step.

skl2onnx converts numeric steps and models. The wiring, blanks and categories are done here, since
skl2onnx has no blank string, and so that a step that fails can be named.
"""

import copy
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from onnx import TensorProto
from scipy.sparse import issparse
from skl2onnx.common.exceptions import MissingConverter, MissingShapeCalculator
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

from mlrun_cli.data.schema import Schema
from mlrun_cli.errors import InputError
from mlrun_cli.store.onnx_graph import Category, Columns, Graph, numbers

MAX_LOOKUP_CELLS = 50_000_000
UNSEEN = "a category that training did not see"
_PER_CATEGORY = (SimpleImputer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
_VOTERS = (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier)
_NO_CONVERTER = "there is no converter for it"
_ONE = np.array(1.0)
_FUNCTIONS: dict[Any, list[tuple[Any, ...]]] = {
    None: [],
    np.copy: [],
    np.abs: [("Abs",)],
    np.exp: [("Exp",)],
    np.expm1: [("Exp",), ("Sub", _ONE)],
    np.log: [("Log",)],
    np.log1p: [("Add", _ONE), ("Log",)],
    np.sqrt: [("Sqrt",)],
    np.square: [("Pow", np.array(2.0))],
}


def to_onnx(estimator: Any, schema: Schema, expected: dict[str, np.ndarray]) -> bytes:
    """`expected` holds the original's outputs on some rows, for their names, types and shapes."""
    graph = Graph()
    columns = _inputs(graph, schema)
    if "transformed" in expected:
        with _naming("model", estimator):
            tensors = [graph.matrix(_transform(graph, "model", estimator, columns))]
    else:
        tensors = _predict(graph, "model", estimator, columns)
    for (name, values), tensor in zip(expected.items(), tensors, strict=False):
        kinds = {"f": TensorProto.FLOAT, "i": TensorProto.INT64, "b": TensorProto.BOOL}
        kind = kinds.get(values.dtype.kind, TensorProto.STRING)
        graph.output(name, graph.add("Cast", tensor, to=kind), kind, values.shape[1:])
    metadata = {"features": schema.feature_names}
    if "probabilities" in expected:
        metadata["classes"] = estimator.classes_.tolist()
    model = graph.finish({key: json.dumps(value) for key, value in metadata.items()})
    return bytes(model.SerializeToString())


def onnx_inputs(schema: Schema, rows: pd.DataFrame) -> dict[str, np.ndarray]:
    if _is_numeric(schema):
        return {"X": rows.to_numpy(np.float32)}
    return {
        column.name: rows[[column.name]].to_numpy(np.float32)
        if column.type == "number"
        else rows[[column.name]].to_numpy(object, na_value="")
        for column in schema.features
        if column.type in ("number", "category")
    }


def _is_numeric(schema: Schema) -> bool:
    return all(column.type == "number" for column in schema.features)


def _inputs(graph: Graph, schema: Schema) -> Columns:
    if _is_numeric(schema):
        width = len(schema.features)
        return numbers(graph.input("X", TensorProto.FLOAT, width), width)
    columns: list[Any] = []
    for column in schema.features:
        if column.type == "number":
            columns += numbers(graph.input(column.name, TensorProto.FLOAT, 1), 1)
        elif column.type == "category":
            if not column.levels:
                raise InputError(
                    f'Cannot export to ONNX: the categories of "{column.name}" are not recorded, '
                    "as mlrun did not train this model. Use --format skops."
                )
            keys = ["", *map(str, column.levels)]
            codes = graph.add(
                "LabelEncoder",
                graph.add(
                    "Reshape", graph.input(column.name, TensorProto.STRING, 1), np.array([-1])
                ),
                domain="ai.onnx.ml",
                keys_strings=keys,
                values_int64s=list(range(len(keys))),
                default_int64=len(keys),
            )
            columns.append(Category(codes, np.array([np.nan, *keys[1:], UNSEEN], dtype=object)))
        else:
            columns.append(f'the {column.type} column "{column.name}"')
    return columns


@contextmanager
def _naming(name: str, step: Any) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Converters raise errors of every type.
        unknown = isinstance(error, MissingConverter | MissingShapeCalculator)
        reason = _NO_CONVERTER if unknown else str(error).partition("\n")[0][:200]
        raise InputError(
            f'Cannot export the step "{name}" ({type(step).__name__}) to ONNX: '
            f"{reason.rstrip('.')}.\n  Train without it, or use --format skops."
        ) from error


def _predict(graph: Graph, name: str, model: Any, columns: Columns) -> list[str]:
    """The prediction, then the probabilities if there are any."""
    with _naming(name, model):
        if isinstance(model, Pipeline):
            *steps, (name, model) = model.steps
            for step_name, step in steps:
                columns = _transform(graph, step_name, step, columns)
            return _predict(graph, name, model, columns)
        if isinstance(model, TransformedTargetRegressor):
            values = _predict(graph, name, model.regressor_, columns)[0]
            with _naming("target_transform", model.transformer_):
                return [_original_units(graph, model.transformer_, values)]
        if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
            return _thresholded(graph, name, model, columns)
        if isinstance(model, LinearDiscriminantAnalysis):
            # The same function. skl2onnx gets LDA's probabilities wrong for two classes.
            logistic = LogisticRegression()
            vars(logistic).update(
                {k: getattr(model, k) for k in ("coef_", "intercept_", "classes_")}
            )
            return graph.convert(logistic, columns)
        if isinstance(model, VotingClassifier):  # skl2onnx refuses this, though predict ignores it.
            model = copy.copy(model).set_params(flatten_transform=False)
        outputs = graph.convert(model, columns)
        if isinstance(model, _VOTERS) and getattr(model, "n_outputs_", 1) == 1:
            # A tied vote goes to the first class, not to whichever rounding errors favour.
            votes = graph.add("Round", graph.add("Mul", outputs[1], np.array(100_000.0)))
            winner = graph.add("ArgMax", votes, axis=1, keepdims=0)
            outputs[0] = graph.add("Gather", model.classes_, winner)
        return outputs


def _original_units(graph: Graph, transformer: Any, values: str) -> str:
    if isinstance(transformer, StandardScaler):
        return graph.add("Add", graph.add("Mul", values, transformer.scale_), transformer.mean_)
    if isinstance(transformer, FunctionTransformer):
        return _apply(graph, transformer.inverse_func, values)
    raise NotImplementedError(_NO_CONVERTER)


def _thresholded(graph: Graph, name: str, model: Any, columns: Columns) -> list[str]:
    if not hasattr(model, "predict_proba") or model.response_method == "decision_function":
        raise NotImplementedError("its threshold is not on probabilities. Set model.calibrate")
    threshold = getattr(model, "best_threshold_", None)
    threshold = model.threshold if threshold is None else threshold
    # The positive class is private, but it is what a copy with no threshold always predicts.
    eager = copy.copy(model)
    eager.threshold = eager.best_threshold_ = -np.inf
    positive = int(eager.predict(np.zeros((1, len(columns))))[0] == model.classes_[1])
    proba = _predict(graph, name, model.estimator_, columns)[1]
    share = graph.add("Gather", proba, np.array(positive), axis=1)
    passes = graph.add("GreaterOrEqual", share, np.array(float(threshold)))
    choice = graph.add("Where", passes, np.array(positive), np.array(1 - positive))
    return [graph.add("Gather", model.classes_, choice), proba]


def _apply(graph: Graph, function: Any, tensor: str) -> str:
    if function not in _FUNCTIONS:
        raise NotImplementedError(_NO_CONVERTER)
    for op, *constants in _FUNCTIONS[function]:
        tensor = graph.add(op, tensor, *constants)
    return tensor


def _transform(graph: Graph, name: str, step: Any, columns: Columns) -> Columns:
    with _naming(name, step):
        is_identity = isinstance(step, FunctionTransformer) and step.func is None
        if is_identity or step in (None, "passthrough"):
            return columns
        if isinstance(step, Pipeline):
            for inner_name, inner in step.steps:
                columns = _transform(graph, inner_name, inner, columns)
            return columns
        if isinstance(step, ColumnTransformer):
            return [
                output
                for inner_name, inner, selection in step.transformers_
                if inner != "drop" and (taken := _select(step, selection, columns))
                for output in _transform(graph, inner_name, inner, taken)
            ]
        readies_text = isinstance(step, SimpleImputer) or getattr(step, "func", None) is np.ravel
        if readies_text and all(isinstance(column, str) for column in columns):
            return columns  # So that the vectorizer is the step that is named.
        categories = [column for column in columns if isinstance(column, Category)]
        if isinstance(step, _PER_CATEGORY) and len(categories) == len(columns):
            return _look_up(graph, step, categories)
        if isinstance(step, SimpleImputer) and pd.isna(step.missing_values):
            return _impute(graph, step, columns)
        if isinstance(step, FunctionTransformer):
            return numbers(_apply(graph, step.func, graph.matrix(columns)), len(columns))
        if hasattr(step, "get_support"):
            return [columns[index] for index in step.get_support(indices=True)]
        if isinstance(step, KNNImputer | LinearDiscriminantAnalysis):  # Their graphs do not run.
            raise NotImplementedError(_NO_CONVERTER)
        output = graph.add("Cast", graph.convert(step, columns)[-1], to=TensorProto.FLOAT)
        return numbers(output, len(step.get_feature_names_out()))


def _select(step: ColumnTransformer, selection: Any, columns: Columns) -> Columns:
    places = pd.Series(range(len(columns)), index=getattr(step, "feature_names_in_", None))
    by_name = np.size(selection) and isinstance(np.ravel(selection)[0], str)
    return [columns[i] for i in np.ravel((places.loc if by_name else places.iloc)[selection])]


def _impute(graph: Graph, imputer: SimpleImputer, columns: Columns) -> Columns:
    matrix, fills = graph.matrix(columns), imputer.statistics_.astype(float)
    blank = graph.add("IsNaN", matrix)
    filled = numbers(graph.add("Where", blank, fills, matrix), len(columns))
    kept = [column for column, fill in zip(filled, fills, strict=True) if not np.isnan(fill)]
    if not imputer.add_indicator:
        return kept
    flags = numbers(graph.add("Cast", blank, to=TensorProto.FLOAT), len(columns))
    return kept + [flags[index] for index in imputer.indicator_.features_]


def _look_up(graph: Graph, step: Any, columns: list[Category]) -> Columns:
    """Ask the fitted step about every value of each column, and store its answers as tables."""
    outputs: dict[int, Any] = {}
    width = len(step.get_feature_names_out())
    for place, column in enumerate(columns):
        if len(column.values) * max(width, len(columns)) > MAX_LOOKUP_CELLS:
            raise NotImplementedError(f"{len(column.values) - 2:,} categories are too many")
        cells = np.tile(
            np.array([each.values[1] for each in columns], object), (len(column.values), 1)
        )
        cells[:, place] = column.values
        names = getattr(step, "feature_names_in_", None)
        answers = step.transform(cells if names is None else pd.DataFrame(cells, columns=names))
        answers = answers.toarray() if issparse(answers) else np.asarray(answers)
        # An output is this column's if it changes with it. Constant ones stay with the first.
        changes = ((answers != answers[0]) & ~(pd.isna(answers) & pd.isna(answers[0]))).any(axis=0)
        own = np.flatnonzero(changes | (place == 0)).tolist()
        if answers.dtype == object:
            outputs |= {index: Category(column.codes, answers[:, index]) for index in own}
        else:
            table = graph.add("Gather", answers[:, own].astype(float), column.codes)
            outputs |= dict(zip(own, numbers(table, len(own)), strict=True))
    return [outputs[index] for index in range(width)]
