# Fill each blank from the five most similar rows. iterative_imputer works the same way.
#   mlrun transform MODEL --input datasets/iris_with_holes.csv
dataset:
  path: ../../datasets/iris_with_holes.csv
preprocessing: [knn_imputer]
model: passthrough
