"""search.py NAME DATA GRID: a grid search as a scikit-learn user writes it."""

import csv
import json
import sys

import joblib
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

name, path, grid = sys.argv[1:]

if name == "svm":
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
elif name == "forest":
    X = pd.read_csv(path, sep=";")
    y = X.pop("quality")
elif name == "naive_bayes":
    table = pd.read_csv(path, sep="\t", names=["label", "text"], quoting=csv.QUOTE_NONE)
    X, y = table["text"], table["label"]
else:
    X = pd.read_csv(path).drop(columns=["total_bedrooms", "ocean_proximity"])
    y = X.pop("median_house_value")

if name == "knn":
    from sklearn.neighbors import KNeighborsRegressor

    steps = [StandardScaler(), KNeighborsRegressor()]
elif name == "svm":
    from sklearn.svm import SVC

    steps = [StandardScaler(), SVC()]
elif name == "forest":
    from sklearn.ensemble import RandomForestRegressor

    steps = [RandomForestRegressor(random_state=0)]
elif name == "boosting":
    from sklearn.ensemble import HistGradientBoostingRegressor

    steps = [HistGradientBoostingRegressor(early_stopping=False, random_state=0)]
elif name == "ridge":
    from sklearn.linear_model import Ridge

    steps = [StandardScaler(), PolynomialFeatures(4), Ridge()]
elif name == "naive_bayes":
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB

    steps = [TfidfVectorizer(analyzer="char", ngram_range=(2, 5)), MultinomialNB()]
else:
    from sklearn.tree import DecisionTreeRegressor

    steps = [DecisionTreeRegressor(random_state=0)]

pipeline = make_pipeline(*steps)
classifies = is_classifier(pipeline)
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.25, random_state=0, stratify=y if classifies else None
)
folds = (StratifiedKFold if classifies else KFold)(5, shuffle=True, random_state=0)
prefix = pipeline.steps[-1][0] + "__"
space = {prefix + key: values for key, values in json.loads(grid).items()}
search = GridSearchCV(pipeline, space, cv=folds, n_jobs=-1).fit(X_train, y_train)
joblib.dump(search.best_estimator_, "plain.joblib")


def bare(params):
    return {key.removeprefix(prefix): value for key, value in params.items()}


results = zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True)
scores = {json.dumps(bare(params), sort_keys=True): score for params, score in results}
test = search.score(X_test, y_test)
print(json.dumps({"test": test, "best": bare(search.best_params_), "scores": scores}))
