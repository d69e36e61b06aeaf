# Embedded selection: keep the columns to which a lasso gives any weight.
dataset:
  builtin: diabetes
preprocessing:
  - select_from_model: {estimator: lasso}
model: linear_regression
