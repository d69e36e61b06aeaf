# A cubic polynomial finds the plane too. MSE: under 1e-20.
dataset:
  generate:
    name: regression
    params: {n_samples: 200, n_features: 3}
preprocessing:
  - polynomial_features: {degree: 3}
model: linear_regression
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  metrics: [mse, r2]
