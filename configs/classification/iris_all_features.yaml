# A linear SVM on all four measurements. Accuracy: 0.9667.
dataset:
  path: ../../datasets/iris.csv
  target: species
preprocessing: []
model:
  name: svm
  params: {kernel: linear}
evaluation:
  protocol: holdout
  test_size: 0.4
  stratify: false
