# Two clusters, of 438 and 131 rows. The model never sees the diagnosis. ARI with it: 0.4914.
dataset:
  builtin: breast_cancer
preprocessing: []
model:
  name: kmeans
  params: {n_clusters: 2}
