# The perceptron never settles, as no line parts two of the species. Accuracy: 0.8889.
dataset:
  path: ../../datasets/iris.csv
  target: species
  features: [petal_length, petal_width]
preprocessing: [standard_scaler]
model:
  name: perceptron
  params: {max_iter: 40, eta0: 0.1}
evaluation:
  protocol: holdout
  test_size: 0.3
  stratify: false
