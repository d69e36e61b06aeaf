# An SVM on two overlapping blobs. Accuracy: 0.9604.
dataset:
  generate:
    name: blobs
    params: {n_samples: 10000, centers: 2}
preprocessing: []
model:
  name: svm
  params: {gamma: auto}
evaluation:
  protocol: holdout
  test_size: 0.25
  seed: 42
  stratify: false
