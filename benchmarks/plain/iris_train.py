"""iris_train.py DATA C: cross-validate an SVM, fit it and save it."""

import json
import sys

import joblib
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

X = pd.read_csv(sys.argv[1])
y = X.pop("species")
model = make_pipeline(StandardScaler(), SVC(C=float(sys.argv[2])))
scores = cross_val_score(model, X, y, cv=StratifiedKFold(5, shuffle=True, random_state=0))
joblib.dump(model.fit(X, y), "plain.joblib")
print(json.dumps({"accuracy": scores.mean()}))
