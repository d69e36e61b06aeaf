# Filter selection: the four columns with the highest chi-squared are test, plas, age and mass.
# Data: NIDDK, published by Smith and others (1988).
dataset:
  path: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/pima-indians-diabetes.csv
  sha256: 6bfe5d0f379d17a0e0819b996407e3c09bf80febd4287f2ed212190dfff154af
  columns: [preg, plas, pres, skin, test, mass, pedi, age, class]
  target: class
preprocessing:
  - select_k_best: {score_func: chi2, k: 4}
  - standard_scaler
model: logistic_regression
evaluation:
  protocol: none
