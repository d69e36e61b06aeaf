# Four models on shared folds, two of them tuned:
#   mlrun compare configs/tuning/wine_compare.yaml
dataset:
  path: ../../datasets/wine.csv
  target: cultivar
models:
  - logistic_regression
  - decision_tree
  - name: knn
    space: {n_neighbors: 1..15}
  - name: svm
    space: {C: {log: [0.1, 100], points: 4}}
