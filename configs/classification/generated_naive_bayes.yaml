# Gaussian naive Bayes, where 37 of 40 columns are noise. Accuracy: 0.864.
dataset:
  generate:
    name: classification
    params:
      n_samples: 1000
      n_classes: 3
      n_features: 40
      n_informative: 3
      n_redundant: 0
      shuffle: false
model: gaussian_nb
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
