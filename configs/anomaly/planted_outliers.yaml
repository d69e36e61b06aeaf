# The five planted points get the highest scores. The model never sees which they are.
# Try model=local_outlier_factor too.
dataset:
  path: ../../datasets/planted_outliers.csv
  target: planted
model: isolation_forest
