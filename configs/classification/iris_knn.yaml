# Too many neighbours: 100 of the 105 training rows vote. Accuracy: 0.6.
dataset:
  path: ../../datasets/iris.csv
  target: species
  features: [petal_length, petal_width]
preprocessing: [standard_scaler]
model:
  name: knn
  params: {n_neighbors: 100, p: 1}
evaluation:
  protocol: holdout
  test_size: 0.3
  stratify: false
