# Ten trees. Accuracy: 0.9556.
dataset:
  path: ../../datasets/iris.csv
  target: species
  features: [petal_length, petal_width]
model:
  name: random_forest
  params: {n_estimators: 10, criterion: entropy, random_state: 1}
evaluation:
  protocol: holdout
  test_size: 0.3
  stratify: false
