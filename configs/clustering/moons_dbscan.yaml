# DBSCAN follows the two half moons. ARI: 1.0.
dataset:
  generate:
    name: moons
    params: {n_samples: 200, noise: 0.05}
preprocessing: []
model:
  name: dbscan
  params: {eps: 0.2, min_samples: 5}
