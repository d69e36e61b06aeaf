# Test R²: 0.6883 by least squares, 0.8525 by boosting, 0.8334 by a forest.
#   mlrun sweep configs/regression/boston.yaml model=linear_regression,gradient_boosting,random_forest
# Data: Harrison and Rubinfeld (1978). Column B is derived from race: use this set only to
# reproduce published figures.
dataset:
  path: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/housing.data
  sha256: e3e36f7b9e5435f9eb8320e106aebad00031fefa3064527da0c71dec59e49b76
  columns: [CRIM, ZN, INDUS, CHAS, NOX, RM, AGE, DIS, RAD, TAX, PTRATIO, B, LSTAT, MEDV]
  target: MEDV
preprocessing: []
model: linear_regression
evaluation:
  protocol: holdout
  test_size: 0.4
