# Three neighbours, four classes. Accuracy: 0.824.
dataset:
  generate:
    name: classification
    params:
      n_samples: 1000
      n_classes: 4
      n_features: 4
      n_informative: 3
      n_redundant: 0
      shuffle: false
preprocessing: []
model:
  name: knn
  params: {n_neighbors: 3}
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
