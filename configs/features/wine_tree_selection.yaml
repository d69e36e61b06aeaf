# Embedded selection: keep the four columns that matter most to a forest.
dataset:
  path: ../../datasets/wine.csv
  target: cultivar
preprocessing:
  - select_from_model: {estimator: random_forest, max_features: 4}
  - standard_scaler
model: knn
evaluation:
  protocol: holdout
  test_size: 0.25
