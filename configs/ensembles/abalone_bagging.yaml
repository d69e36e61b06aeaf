# A hundred of the tuned kNN, each on a sample of the rows. Test RMSE: 2.1205.
# Data: Nash and others, through the UCI Machine Learning Repository.
task: regression
dataset:
  path: https://raw.githubusercontent.com/ramenaedo/Abalon.data/7f6963610a9a7484b8a3bca43b94a8bdbb98ff76/abalone.data
  sha256: de37cdcdcaaa50c309d514f248f7c2302a5f1f88c168905eba23fe2fbc78449f
  columns: [sex, length, diameter, height, whole, shucked, viscera, shell, rings]
  target: rings
  drop: [sex]
preprocessing: []
model:
  name: bagging
  params:
    n_estimators: 100
    estimator:
      name: knn
      params: {n_neighbors: 17, weights: distance}
evaluation:
  protocol: holdout
  test_size: 0.25
  metrics: [rmse, r2]
