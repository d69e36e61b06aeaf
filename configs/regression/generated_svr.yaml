# Support vector regression on a plane. MSE: 0.00389.
dataset:
  generate:
    name: regression
    params: {n_samples: 20000, n_features: 2}
preprocessing: []
model:
  name: svm
  params: {C: 1000, gamma: 0.1}
evaluation:
  protocol: holdout
  test_size: 0.2
  seed: 42
  metrics: [mse, r2]
