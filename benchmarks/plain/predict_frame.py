"""predict_frame.py CALLS: call a saved pipeline on the same DataFrame, again and again."""

import sys

import joblib
import pandas as pd

model, rows = joblib.load("model.joblib"), pd.read_parquet("rows.parquet")
for _ in range(int(sys.argv[1])):
    labels = model.predict(rows)
print(pd.Series(labels).value_counts().to_dict())
