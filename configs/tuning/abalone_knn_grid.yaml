# 98 candidates. The best is 17 neighbours by distance, scoring 0.537704. Test RMSE: 2.1237.
# Data: Nash and others, through the UCI Machine Learning Repository.
task: regression
dataset:
  path: https://raw.githubusercontent.com/ramenaedo/Abalon.data/7f6963610a9a7484b8a3bca43b94a8bdbb98ff76/abalone.data
  sha256: de37cdcdcaaa50c309d514f248f7c2302a5f1f88c168905eba23fe2fbc78449f
  columns: [sex, length, diameter, height, whole, shucked, viscera, shell, rings]
  target: rings
  drop: [sex]
preprocessing: []
model: knn
tuning:
  space:
    n_neighbors: 1..49
    weights: [uniform, distance]
  shuffle: false
evaluation:
  protocol: holdout
  test_size: 0.25
  metrics: [r2, rmse]
