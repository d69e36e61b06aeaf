# Logistic regression with almost no penalty. Accuracy: 0.9778.
dataset:
  path: ../../datasets/iris.csv
  target: species
  features: [petal_length, petal_width]
preprocessing: [standard_scaler]
model:
  name: logistic_regression
  params: {C: 1000}
evaluation:
  protocol: holdout
  test_size: 0.3
  stratify: false
