"""train.py SHAPE: cross-validate on data.csv with training scores, fit and save."""

import json
import sys

import joblib
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

X = pd.read_csv("data.csv")
y = X.pop("y")
if sys.argv[1] == "text":
    from sklearn.feature_extraction.text import TfidfVectorizer

    X, step = X["text"], TfidfVectorizer()
elif sys.argv[1] == "categories":
    step = OneHotEncoder(handle_unknown="ignore")
else:
    step = StandardScaler()
model = make_pipeline(step, LogisticRegression(max_iter=1000))
folds = StratifiedKFold(5, shuffle=True, random_state=0)
scores = cross_validate(model, X, y, cv=folds, return_train_score=True, n_jobs=-1)
joblib.dump(model.fit(X, y), "plain.joblib")
print(json.dumps({"accuracy": scores["test_score"].mean()}))
