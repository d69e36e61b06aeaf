# k-means cuts straight across the half moons. ARI: 0.2564.
dataset:
  generate:
    name: moons
    params: {n_samples: 200, noise: 0.05}
preprocessing: []
model:
  name: kmeans
  params: {n_clusters: 2}
