# Inertia: 72.476 with three clusters, and 62.841 with four.
# To let the silhouette choose, add: tuning.space.n_clusters=2..8
dataset:
  generate:
    name: blobs
    params: {n_samples: 150, centers: 3, cluster_std: 0.5}
preprocessing: []
model:
  name: kmeans
  params: {n_clusters: 3, init: random, n_init: 10}
evaluation:
  metrics: [silhouette, inertia]
