# An unpruned tree learns its training rows by heart. Accuracy: 0.8952.
dataset:
  generate:
    name: classification
    params:
      n_samples: 25000
      n_classes: 3
      n_features: 40
      n_informative: 3
      n_redundant: 0
      shuffle: false
model:
  name: decision_tree
  params: {criterion: entropy}
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
