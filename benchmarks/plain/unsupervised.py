"""unsupervised.py TASK: fit on data.csv, score, and save the model and its answer for each row."""

import json
import sys

import joblib
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

task = sys.argv[1]
X = pd.read_csv("data.csv")
scaler = StandardScaler()
scaled = scaler.fit_transform(X)
if task == "clustering":
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    model = KMeans(5, random_state=0).fit(scaled)
    rows = {"prediction": model.labels_}
    sample = 10_000 if len(X) > 10_000 else None
    silhouette_score(scaled, model.labels_, sample_size=sample, random_state=0)
    scores = {"inertia": model.inertia_}
elif task == "decomposition":
    from sklearn.decomposition import PCA

    model = PCA(2, random_state=0)
    rows = model.fit_transform(scaled)
    scores = {"explained_variance": model.explained_variance_ratio_.sum()}
elif task == "anomaly":
    from sklearn.ensemble import IsolationForest

    model = IsolationForest(random_state=0).fit(scaled)
    rows = {"score": model.decision_function(scaled)}
    scores = {"outlier_share": (rows["score"] < 0).mean()}
else:
    from sklearn.mixture import GaussianMixture

    model = GaussianMixture(5, random_state=0).fit(scaled)
    rows = {"score": model.score_samples(scaled)}
    scores = {"log_likelihood": rows["score"].mean()}
pd.DataFrame(rows).to_csv("plain.csv")
joblib.dump(make_pipeline(scaler, model), "plain.joblib")
print(json.dumps(scores))
