# Noise has no main direction: each component holds about a tenth of the variance.
dataset:
  generate:
    name: normal
    params: {n_samples: 100000, n_features: 10}
preprocessing: []
model:
  name: pca
  params: {n_components: 5}
