# A tree of three levels, which `mlrun report` draws. Accuracy: 0.9778.
dataset:
  path: ../../datasets/iris.csv
  target: species
  features: [petal_length, petal_width]
model:
  name: decision_tree
  params: {criterion: entropy, max_depth: 3}
evaluation:
  protocol: holdout
  test_size: 0.3
  stratify: false
