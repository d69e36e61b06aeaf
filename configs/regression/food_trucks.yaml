# Least squares: profit = -3.8958 + 1.1930 population.
#   mlrun predict MODEL 3.5 7    # 0.2798 and 4.4555
# Data: Andrew Ng's machine learning course.
dataset:
  path: https://raw.githubusercontent.com/dibgerge/ml-coursera-python-assignments/d901c1ca71766bda9d5994af4a27a44f82ae3ae5/Exercise1/Data/ex1data1.txt
  sha256: e69559fac1a2f68f704222629e603299bfa8aabfd88e81225e52e125484764a0
  columns: [population, profit]
  target: profit
model: linear_regression
evaluation:
  protocol: none
