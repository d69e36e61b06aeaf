# Logistic regression on two columns. Accuracy: 0.952.
dataset:
  generate:
    name: classification
    params:
      n_samples: 1000
      n_classes: 2
      n_features: 2
      n_informative: 2
      n_redundant: 0
      shuffle: false
preprocessing: []
model: logistic_regression
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
