"""iris_predict.py VALUE...: predict one row."""

import sys

import joblib
import pandas as pd

model = joblib.load("plain.joblib")
row = pd.DataFrame([map(float, sys.argv[1:])], columns=model.feature_names_in_)
print(model.predict(row)[0])
