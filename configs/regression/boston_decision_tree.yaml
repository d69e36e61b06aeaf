# One tree. MSE: 9.68.
# Data: Harrison and Rubinfeld (1978). Column B is derived from race: use this set only to
# reproduce published figures.
dataset:
  path: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/housing.data
  sha256: e3e36f7b9e5435f9eb8320e106aebad00031fefa3064527da0c71dec59e49b76
  columns: [CRIM, ZN, INDUS, CHAS, NOX, RM, AGE, DIS, RAD, TAX, PTRATIO, B, LSTAT, MEDV]
  target: MEDV
model: decision_tree
evaluation:
  protocol: holdout
  test_size: 0.2
  seed: 42
  metrics: [mse, r2]
