# An abalone's age from three neighbours. RMSE: 1.6751 on training rows, 2.3594 on test rows.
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
  name: knn
  params: {n_neighbors: 3}
evaluation:
  protocol: holdout
  test_size: 0.25
  metrics: [rmse, r2]
