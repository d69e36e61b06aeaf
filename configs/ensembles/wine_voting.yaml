# Three models average their probabilities.
dataset:
  path: ../../datasets/wine.csv
  target: cultivar
model:
  name: voting
  params:
    estimators: [logistic_regression, knn, gaussian_nb]
    voting: soft
