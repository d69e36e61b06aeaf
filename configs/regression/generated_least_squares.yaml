# Without noise, least squares is exact. MSE: under 1e-20.
dataset:
  generate:
    name: regression
    params: {n_samples: 20000}
preprocessing: []
model: linear_regression
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  metrics: [mse, r2]
