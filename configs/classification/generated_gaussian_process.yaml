# A Gaussian process on three classes. Accuracy: 0.924.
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
model: gaussian_process
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
