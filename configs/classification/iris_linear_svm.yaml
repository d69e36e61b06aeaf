# A linear SVM. Accuracy: 0.9778. For curved boundaries, see ../svm_iris.yaml.
dataset:
  path: ../../datasets/iris.csv
  target: species
  features: [petal_length, petal_width]
preprocessing: [standard_scaler]
model:
  name: svm
  params: {kernel: linear}
evaluation:
  protocol: holdout
  test_size: 0.3
  stratify: false
