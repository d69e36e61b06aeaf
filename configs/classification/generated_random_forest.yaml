# A hundred shallow trees. Accuracy: 0.884.
dataset:
  generate:
    name: classification
    params:
      n_samples: 10000
      n_classes: 3
      n_features: 20
      n_informative: 3
      n_redundant: 0
      shuffle: false
model:
  name: random_forest
  params: {n_estimators: 100, max_depth: 2}
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
