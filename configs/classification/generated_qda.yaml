# Quadratic discriminant analysis. Accuracy: 0.900.
dataset:
  generate:
    name: classification
    params:
      n_samples: 1000
      n_classes: 3
      n_features: 4
      n_informative: 3
      n_redundant: 0
      shuffle: false
preprocessing: []
model: qda
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
