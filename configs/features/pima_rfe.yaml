# Wrapper selection: dropping the weakest column again and again leaves preg, mass and pedi.
# Data: NIDDK, published by Smith and others (1988).
dataset:
  path: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/pima-indians-diabetes.csv
  sha256: 6bfe5d0f379d17a0e0819b996407e3c09bf80febd4287f2ed212190dfff154af
  columns: [preg, plas, pres, skin, test, mass, pedi, age, class]
  target: class
preprocessing:
  - rfe:
      n_features_to_select: 3
      estimator:
        name: logistic_regression
        params: {solver: liblinear}
model: logistic_regression
evaluation:
  protocol: none
