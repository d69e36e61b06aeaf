# A forest approximates a plane in steps. MSE: 1.0154.
dataset:
  generate:
    name: regression
    params: {n_samples: 20000, n_features: 2}
model:
  name: random_forest
  params: {n_estimators: 100, max_depth: 50}
evaluation:
  protocol: holdout
  test_size: 0.2
  seed: 42
  metrics: [mse, r2]
