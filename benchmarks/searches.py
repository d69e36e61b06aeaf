"""Searches against GridSearchCV: a 75/25 split, 5 shuffled folds, refit, test score, save."""

import json

import numpy as np

from benchmarks.measure import Failed
from benchmarks.workload import MLRUN, Bench, Workload, require_close, script


def search(
    bench: Bench, name: str, title: str, target: str, space: dict, tolerance: float = 1e-9, **config
) -> Workload:
    """Both sides get one grid. The script names its own data and pipeline."""

    def check(ours: str, theirs: str) -> str:
        run, expected = json.loads(ours), json.loads(theirs)
        candidates = run["tuning"]["candidates"]
        found = {json.dumps(c["params"], sort_keys=True): c["score"] for c in candidates}
        if found.keys() != expected["scores"].keys():
            raise Failed("the candidates differ.")
        for params, score in expected["scores"].items():
            require_close(f"the score of {params}", found[params], score, tolerance)
        if run["tuning"]["best_params"] != expected["best"]:
            raise Failed(f"the winners are {run['tuning']['best_params']} and {expected['best']}.")
        require_close(
            "the test score", next(iter(run["metrics"].values()))["test"], expected["test"]
        )
        gap = max(abs(found[key] - s) / max(1, abs(s)) for key, s in expected["scores"].items())
        return f"same winner; {len(found)} scores " + (f"within {gap:.0e}" if gap else "equal")

    path = bench.config(**config, tuning={"method": "grid", "space": space})
    plain = script("search", name, config["dataset"].get("path", ""), json.dumps(space))
    return Workload(title, target, [MLRUN, "train", path, "--json"], plain, check)


def california(bench: Bench) -> dict:
    return {
        "path": bench.public("california/housing.csv"),
        "target": "median_house_value",
        "drop": ["total_bedrooms", "ocean_proximity"],
    }


def white_wine(bench: Bench) -> dict:
    return {"path": bench.public("winequality-white.csv"), "target": "quality"}


def knn(bench: Bench) -> Workload:
    return search(
        bench,
        "knn",
        "California; kNN, 49 k by 2 weightings",
        "12x",
        {"n_neighbors": list(range(1, 50)), "weights": ["uniform", "distance"]},
        dataset=california(bench),
        preprocessing=["standard_scaler"],
        model="knn",
    )


def svm(bench: Bench) -> Workload:
    return search(
        bench,
        "svm",
        "Digits; RBF SVM, 11 C by 9 gamma",
        "3x",
        {"C": np.logspace(-2, 3, 11).tolist(), "gamma": np.logspace(-4, 0, 9).tolist()},
        dataset={"builtin": "digits"},
        preprocessing=["standard_scaler"],
        model="svm",
    )


def forest(bench: Bench) -> Workload:
    return search(
        bench,
        "forest",
        "White wine; forest, 6 sizes by 2 max_features",
        "2.5x",
        {"n_estimators": [25, 50, 75, 100, 150, 200], "max_features": [2, 4]},
        task="regression",
        dataset=white_wine(bench),
        model="random_forest",
    )


def boosting(bench: Bench) -> Workload:
    return search(
        bench,
        "boosting",
        "California; histogram boosting, 10 lengths by 2 rates",
        "4x",
        {"max_iter": list(range(50, 501, 50)), "learning_rate": [0.05, 0.1]},
        dataset=california(bench),
        model={"name": "hist_gradient_boosting", "params": {"early_stopping": False}},
    )


def ridge(bench: Bench) -> Workload:
    return search(
        bench,
        "ridge",
        "California, degree-4 polynomial; ridge, 50 alphas",
        "6x",
        {"alpha": np.logspace(-3, 4, 50).tolist()},
        # Ill-conditioned: scikit-learn itself gives an R² of -259.5894284 from a DataFrame and
        # -259.5894288 from the same numbers in a row-major array, at the smallest alpha.
        tolerance=1e-6,
        dataset=california(bench),
        preprocessing=["standard_scaler", {"polynomial_features": {"degree": 4}}],
        model="ridge",
    )


def naive_bayes(bench: Bench) -> Workload:
    path = bench.public("sms/SMSSpamCollection")
    return search(
        bench,
        "naive_bayes",
        "SMS, character 2- to 5-gram TF-IDF; naive Bayes, 20 alphas",
        "7x",
        {"alpha": np.logspace(-3, 1, 20).tolist()},
        dataset={"path": path, "columns": ["label", "text"], "target": "label"},
        preprocessing=[{"tfidf": {"analyzer": "char", "ngram_range": [2, 5]}}],
        model="multinomial_nb",
    )


def unshared(bench: Bench) -> Workload:
    return search(
        bench,
        "unshared",
        "Nothing to share: California; decision tree, 6 depths by 5 leaf sizes",
        "1x",
        {"max_depth": [4, 6, 8, 10, 14, 20], "min_samples_leaf": [1, 3, 10, 30, 100]},
        dataset=california(bench),
        model="decision_tree",
    )


SHARED = {each.__name__: each for each in (knn, svm, forest, boosting, ridge, naive_bayes)}
WORKLOADS = SHARED | {"unshared": unshared}
