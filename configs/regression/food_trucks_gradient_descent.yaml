# The same line by gradient descent. `mlrun report` draws the cost per step.
# A learning rate of 0.03 diverges.
# Data: Andrew Ng's machine learning course.
dataset:
  path: https://raw.githubusercontent.com/dibgerge/ml-coursera-python-assignments/d901c1ca71766bda9d5994af4a27a44f82ae3ae5/Exercise1/Data/ex1data1.txt
  sha256: e69559fac1a2f68f704222629e603299bfa8aabfd88e81225e52e125484764a0
  columns: [population, profit]
  target: profit
preprocessing: []
model:
  name: gradient_descent
  params: {learning_rate: 0.02, max_iter: 20000, tol: 1e-8}
evaluation:
  protocol: none
