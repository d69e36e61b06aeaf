# It finds the three clusters by itself. V-measure: 0.872; ARI: 0.912; silhouette: 0.558.
dataset:
  generate:
    name: blobs
    params: {n_samples: 300, centers: [[1, 1], [-1, -1], [1, -1]], cluster_std: 0.5}
preprocessing: []
model:
  name: affinity_propagation
  params: {preference: -50}
evaluation:
  metrics: [silhouette, silhouette_squared, ari, ami, homogeneity, completeness, v_measure]
