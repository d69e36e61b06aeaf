# Penalised least squares on few rows. R²: 0.2430 for lasso, 0.2194 for ridge.
#   mlrun sweep configs/regression/diabetes_penalties.yaml model=lasso,ridge,elastic_net
dataset:
  builtin: diabetes
  rows: 150
preprocessing: []
model: lasso
evaluation:
  protocol: holdout
  test_size: 0.2
  seed: 42
