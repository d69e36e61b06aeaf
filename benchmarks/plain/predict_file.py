"""predict_file.py MODEL DATA OUT: predictions and probabilities for a whole file."""

import sys

import joblib
import pandas as pd

model = joblib.load(sys.argv[1])
X = pd.read_csv(sys.argv[2])
table = pd.DataFrame(model.predict_proba(X), columns=[f"proba_{c}" for c in model.classes_])
table.insert(0, "prediction", model.predict(X))
table.to_csv(sys.argv[3], index=False)
