# A logistic regression learns how far to trust each of two models.
dataset:
  path: ../../datasets/wine.csv
  target: cultivar
model:
  name: stacking
  params:
    estimators: [knn, decision_tree]
    final_estimator: logistic_regression
