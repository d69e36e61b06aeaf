"""Preprocessing, wrappers around the model, and what the run says of them."""

import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, StackingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler, TargetEncoder
from sklearn.svm import SVR

import mlrun_cli
from mlrun_cli.errors import FitError, InputError

FOLDS = ms.KFold(5, shuffle=True, random_state=0)
NUMBERS = ["a", "b", "c"]


def median():
    return SimpleImputer(strategy="median")


def plain_scores(model, frame, target):
    return pytest.approx(ms.cross_val_score(model, frame, frame[target], cv=FOLDS).tolist())


def warnings(run):
    return {warning["name"]: warning["message"] for warning in run.record["warnings"]}


def test_default_preprocessing_is_fitted_inside_each_fold(train, mixed):
    run = train(mixed, {"target": "price", "features": ["area", "colour", "age"]}, model="ridge")
    columns = make_column_transformer(
        (make_pipeline(median(), StandardScaler()), ["area", "age"]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
    )
    model = make_pipeline(columns, Ridge())
    assert run.metrics["r2"]["folds"] == plain_scores(model, mixed.fillna(np.nan), "price")


def test_steps_limited_to_columns(train, mixed):
    run = train(
        mixed,
        {"target": "price", "features": ["area", "age", "colour", "note"]},
        preprocessing=[
            "standard_scaler",
            {"polynomial_features": {"columns": ["age"], "include_bias": False}},
            "target_encoder",
            {"tfidf": {"columns": ["note"], "min_df": 2}},
        ],
        model={"name": "svm", "params": {"C": 100}},
    )
    squares = PolynomialFeatures(include_bias=False)
    columns = make_column_transformer(
        (make_pipeline(median(), StandardScaler()), ["area"]),
        (make_pipeline(StandardScaler(), squares), ["age"]),
        (TargetEncoder(target_type="continuous", cv=FOLDS), ["colour"]),
        (TfidfVectorizer(min_df=2), "note"),
    )
    clean = mixed.fillna({"note": ""}).fillna(np.nan)
    expected = ms.cross_val_score(make_pipeline(columns, SVR(C=100)), clean, clean.price, cv=FOLDS)
    assert run.metrics["r2"]["folds"] == pytest.approx(expected.tolist(), abs=1e-4)  # SVR's tol.


def test_a_blank_where_training_had_none_takes_the_training_median(train, table):
    run = train(table, {"target": "amount", "features": NUMBERS}, model="ridge")
    predicted = joblib.load(run.model_path).predict([[np.nan, 1, 1], [table.a.median(), 1, 1]])
    assert predicted[0] == pytest.approx(predicted[1])


def test_blanks_wait_for_a_later_imputer(train, mixed):
    steps = ["standard_scaler", "knn_imputer"]
    dataset = {"target": "price", "features": ["area", "age"]}
    run = train(mixed, dataset, preprocessing=steps, model="ridge")
    plain = make_pipeline(StandardScaler(), KNNImputer(), Ridge())
    X = np.ascontiguousarray(mixed[["area", "age"]])  # Memory order decides tied distances.
    expected = ms.cross_val_score(plain, X, mixed.price, cv=FOLDS)
    assert run.metrics["r2"]["folds"] == pytest.approx(expected.tolist())


def test_a_step_for_classes_is_refused_in_a_regression(train, table):
    with pytest.raises(InputError, match="lda needs classes"):
        train(table, {"target": "amount", "features": NUMBERS}, preprocessing=["lda"], model="knn")


def test_selection_on_noise_scores_near_chance(train):
    generator = np.random.default_rng(0)
    noise = pd.DataFrame(generator.normal(size=(50, 2000)).round(3)).add_prefix("x")
    noise["y"] = generator.permutation(["a", "b"] * 25)
    run = train(noise, {"target": "y"}, preprocessing=[{"select_k_best": {"k": 10}}], model="lda")
    assert abs(run.metrics["accuracy"]["test"] - 0.5) < 0.17


def test_a_log_target_predicts_and_scores_in_original_units(train, mixed):
    model = {"name": "ridge", "target_transform": "log"}
    run = train(mixed, {"target": "price", "features": ["age", "area"]}, model=model)
    plain = make_pipeline(
        make_column_transformer((make_pipeline(median(), StandardScaler()), ["age", "area"])),
        TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp),
    )
    assert run.metrics["r2"]["folds"] == plain_scores(plain, mixed, "price")
    predicted = mlrun_cli.load(run.path).predict(mixed).prediction
    assert predicted.to_numpy() == pytest.approx(plain.fit(mixed, mixed.price).predict(mixed))


def test_an_outlier_filter_touches_training_rows_only(train, table):
    table.loc[::9, "amount"] = 500
    steps = [{"outlier_filter": {"columns": ["amount"]}}]
    run = train(
        table, {"target": "amount", "features": NUMBERS}, preprocessing=steps, model="ridge"
    )
    held_out = pd.read_csv(run.predictions_path)
    assert (len(held_out), (held_out.actual == 500).sum()) == (90, 10)
    assert held_out.prediction.abs().max() < 10
    assert run.record["details"]["outliers_removed"] >= 10


def test_coefficients_are_in_original_units(train, mixed):
    mixed = mixed.dropna()
    dataset = {"target": "price", "features": ["area", "ratio"], "derive": {"ratio": "area / age"}}
    run = train(mixed, dataset, model="linear_regression")
    plain = LinearRegression().fit(np.c_[mixed.area, mixed.area / mixed.age], mixed.price)
    (ours,) = run.record["details"]["coefficients"]
    assert ours["intercept"] == pytest.approx(plain.intercept_)
    assert ours["weights"] == pytest.approx({"area": plain.coef_[0], "ratio": plain.coef_[1]})


def test_several_targets(train, table):
    run = train(table, {"target": ["amount", "c"], "features": ["a", "b"]}, model="svm")
    columns = make_column_transformer((StandardScaler(), ["a", "b"]))
    plain = make_pipeline(columns, MultiOutputRegressor(SVR()))
    assert run.metrics["r2"]["folds"] == plain_scores(plain, table, ["amount", "c"])
    predicted = mlrun_cli.load(run.path).predict([[1, 2]])
    assert list(predicted) == ["prediction_amount", "prediction_c"]


def test_class_weights_and_a_tuned_threshold(train, table):
    weights = {"Cardiac": 3, "NonCardiac": 1}
    model = {"name": "logistic_regression", "params": {"class_weight": weights}, "threshold": "f1"}
    dataset, once = {"target": "label", "features": NUMBERS}, {"protocol": "none"}
    run = train(table, dataset, model=model, preprocessing=[], evaluation=once)
    plain = ms.TunedThresholdClassifierCV(
        LogisticRegression(class_weight=weights), scoring=make_scorer(f1_score, pos_label="Cardiac")
    ).fit(table[NUMBERS], table.label)
    assert run.record["details"]["threshold"] == pytest.approx(plain.best_threshold_)
    predicted = mlrun_cli.load(run.path).predict(table).prediction
    assert predicted.tolist() == plain.predict(table[NUMBERS]).tolist()


def test_an_svm_needs_calibration_for_probabilities(train, table):
    dataset = {"target": "kind", "features": NUMBERS}
    with pytest.raises(InputError, match="calibrate: true"):
        mlrun_cli.load(train(table, dataset, model="svm").path).predict(table, proba=True)
    run = train(table, dataset, model={"name": "svm", "calibrate": True})
    predicted = mlrun_cli.load(run.path).predict(table, proba=True)
    largest = predicted.filter(like="proba_").idxmax(axis=1)
    assert largest.tolist() == ("proba_" + predicted.prediction).tolist()


def test_a_descent_that_diverges_is_an_error_and_its_remedy_works(train, table):
    frame, roles = table.assign(a=table.a * 90), {"target": "amount", "features": NUMBERS}
    with pytest.raises(FitError, match=r"Lower eta0 from 0\.01, to 0\.0001"):
        train(frame, roles, model="sgd", preprocessing=[])
    model = {"name": "sgd", "params": {"eta0": 0.0001}}
    assert train(frame, roles, model=model, preprocessing=[]).metrics["r2"]["test"] > 0


def test_predicting_from_python_warns_of_unseen_categories(train, mixed):
    run = train(mixed, {"target": "price", "features": ["area", "colour"]}, model="ridge")
    with pytest.warns(UserWarning, match=r'"colour".*"mauve" \(1\)'):
        mlrun_cli.load(run.path).predict([[50, "mauve"]])


@pytest.mark.parametrize("command", [["predict", "--proba"], ["transform"]])
def test_a_header_alone_gets_a_header_back(train, mixed, mlrun, command):
    run = train(mixed, {"target": "grade", "drop": ["price"]}, model="logistic_regression")
    whole, none = (
        mlrun(*command, run.path, "--input", "-", stdin=rows.to_csv(index=False))
        for rows in (mixed, mixed[:0])
    )
    assert (none.status, none.out) == (0, whole.out.splitlines(keepends=True)[0])


@pytest.mark.parametrize("filled", [1, 19])
def test_boosting_takes_a_column_that_is_blank_in_a_fold(train, table, filled):
    table["rare"] = table.amount.where(table.index < filled)
    run = train(
        table, {"target": "amount", "features": ["a", "rare"]}, model="hist_gradient_boosting"
    )
    plain = HistGradientBoostingRegressor(random_state=0)
    columns = ["a", "rare"] if filled > 1 else ["a"]  # With one value, scikit-learn fails.
    expected = ms.cross_val_score(plain, table[columns], table.amount, cv=FOLDS)
    assert run.metrics["r2"]["folds"] == pytest.approx(expected, abs=1e-12)


def test_a_stack_has_probabilities_and_can_be_wrapped(train, table):
    stack = {"name": "stacking", "params": {"estimators": ["ridge", "knn"]}}
    settings = {"preprocessing": [], "evaluation": {"metrics": ["log_loss"]}}
    run = train(table, {"target": "kind", "features": NUMBERS}, model=stack, **settings)
    plain = StackingClassifier([("ridge", RidgeClassifier()), ("knn", KNeighborsClassifier())])
    folds = ms.StratifiedKFold(5, shuffle=True, random_state=0)
    losses = ms.cross_val_score(plain, table[NUMBERS], table.kind, cv=folds, scoring="neg_log_loss")
    assert run.metrics["log_loss"]["folds"] == pytest.approx(-losses)
    roles = {"target": "amount", "features": NUMBERS, "group": "patient"}
    run = train(table, roles, model=stack | {"target_transform": "standardize"})
    assert run.metrics["r2"]["test"] > 0.3


def test_an_outlier_filter_needs_numbers(train, table):
    roles = {"target": "amount", "features": ["kind"]}
    with pytest.raises(InputError, match="outlier_filter needs a number column"):
        train(table, roles, preprocessing=["outlier_filter"], model="ridge")


def test_a_huge_polynomial_is_refused_by_size(train):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 101))).add_prefix("x")
    steps = [{"polynomial_features": {"degree": 6}}]
    with pytest.raises(InputError, match="degree 6 of 100 columns makes 1,705,904,746 columns"):
        train(wide, {"target": "x0"}, preprocessing=steps, model="ridge")


def test_a_pairwise_model_refuses_too_many_rows(tmp_path):
    dataset = {"generate": {"name": "blobs", "params": {"n_samples": 40_000}}}
    with pytest.raises(InputError, match="30,000 rows at most, not 40,000"):
        mlrun_cli.train({"dataset": dataset, "model": "agglomerative"}, runs_dir=tmp_path)


def test_a_tree_treats_an_unseen_category_as_a_rare_one(train):
    common = [(f"c{n:02}", "no") for n in range(25) for _ in range(8)]
    frame = pd.DataFrame(common + [(f"c{n:02}x", "yes") for n in range(24)], columns=["code", "y"])
    run = train(frame, {"target": "y", "types": {"code": "category"}}, model="decision_tree")
    with pytest.warns(UserWarning, match="not seen in training"):
        predicted = mlrun_cli.load(run.path).predict([["a"], ["c07"]])
    assert predicted.prediction.tolist() == ["yes", "no"]


def test_many_categories_are_encoded_within_a_bound(train):
    generator = np.random.default_rng(0)
    codes = pd.DataFrame({"code": [f"c{n}" for n in generator.integers(0, 4000, 9000)]})
    codes["y"] = generator.normal(size=9000)
    dataset = {"target": "y", "types": {"code": "category"}}
    run = train(codes, dataset, model="ridge", evaluation={"test_size": 0.2})
    assert mlrun_cli.load(run.path).final_step.n_features_in_ == 1000


def test_an_empty_vocabulary_is_bad_input(train):
    letters = pd.DataFrame({"words": list("abcd") * 5, "y": ["yes", "no"] * 10})
    with pytest.raises(InputError, match="empty vocabulary"):
        train(letters, {"target": "y", "types": {"words": "text"}}, model="multinomial_nb")


@pytest.mark.parametrize(
    ("features", "model", "name"),
    [
        (NUMBERS, "decision_tree", "overfitting"),
        (["weight"], "knn", "baseline"),
        (NUMBERS, {"name": "mlp", "params": {"max_iter": 2}}, "convergence"),
    ],
)
def test_named_checks(train, table, features, model, name):
    target = "amount" if name == "baseline" else "kind"
    run = train(table, {"target": target, "features": features}, model=model)
    assert [warning["name"] for warning in run.record["warnings"]].count(name) == 1


def test_a_sound_run_has_no_warnings(project, tmp_path):
    run = mlrun_cli.train(project / "configs/svm_iris.yaml", runs_dir=tmp_path)
    assert warnings(run) == {}


def test_repeated_rows_are_counted(shared_data, tmp_path):
    dataset = {"path": shared_data / "winequality-white.csv", "target": "quality"}
    run = mlrun_cli.train({"dataset": dataset, "model": "linear_regression"}, runs_dir=tmp_path)
    assert warnings(run)["duplicates"].startswith("937 rows repeat")


def test_a_model_predicts_where_mlrun_is_not_installed(project, tmp_path):
    mlrun_cli.train(
        project / "configs/svm_iris.yaml", runs_dir=tmp_path, output=tmp_path / "m.joblib"
    )
    script = (
        "import sys; sys.modules['mlrun_cli'] = None; import joblib;"
        "print(*joblib.load(sys.argv[1]).predict([[3.2, 1.1]]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "m.joblib"], capture_output=True
    )
    assert (done.stdout.strip(), done.stderr) == (b"versicolor", b"")


@pytest.mark.parametrize(
    ("file", "target", "rows"),
    [
        ("titanic/train.csv", "Survived", 891),
        ("melb_data.csv", "Price", 13_580),
        ("california/housing.csv", "median_house_value", 20_640),
    ],
)
def test_real_tables_need_only_a_path_a_target_and_a_model(
    shared_data, tmp_path, file, target, rows
):
    dataset = {"path": shared_data / file, "target": target}
    run = mlrun_cli.train({"dataset": dataset, "model": "ridge"}, runs_dir=tmp_path)
    first = next(iter(run.metrics.values()))
    assert run.record["rows"] == rows
    assert first["test"] > first["baseline"] + 0.15
    if target == "Survived":
        with pytest.warns(UserWarning, match="not seen in training"):
            predicted = mlrun_cli.load(run.path).predict(shared_data / "titanic/test.csv")
        assert (len(predicted), set(predicted.prediction)) == (418, {0, 1})


@pytest.mark.parametrize(
    ("target", "config", "message"),
    [
        (["kind", "label"], {"model": "kmeans"}, "one column, not several"),
        ([], {"model": "isolation_forest", "tuning": "auto"}, "needs known anomalies"),
        ([], {"model": "dbscan", "preprocessing": ["outlier_filter"]}, "would have no cluster"),
        ([], {"model": "dbscan", "evaluation": {"protocol": "cv"}}, "none can be held out"),
    ],
)
def test_unsupervised_settings_that_mean_nothing_are_refused(train, table, target, config, message):
    with pytest.raises(InputError, match=message):
        train(table, {"target": target, "features": NUMBERS}, **config)


def test_a_step_with_sparse_output_feeds_a_dense_model(train, table):
    dataset = {"target": "kind", "features": NUMBERS}
    run = train(table, dataset, preprocessing=["k_bins_discretizer"], model="gaussian_nb")
    assert mlrun_cli.load(run.path).final_step.n_features_in_ == 15
