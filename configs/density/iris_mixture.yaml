# A mixture of three normal distributions. `mlrun sample` draws new flowers from it.
dataset:
  path: ../../datasets/iris.csv
  drop: [species]
model:
  name: gaussian_mixture
  params: {n_components: 3}
