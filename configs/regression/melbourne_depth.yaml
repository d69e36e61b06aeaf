# House prices from mixed columns. Shallow trees underfit and deep ones overfit:
#   mlrun sweep configs/regression/melbourne_depth.yaml model.params.max_depth=2,10,None \
#     model.name=decision_tree,random_forest
# Data: Tony Pino, in Dan Becker's snapshot. Not for commercial use.
dataset:
  path: https://raw.githubusercontent.com/volodymyr-holovan/melbourne-housing-snapshot/0947f270ad607ec8481e0d7644b244c49bac186d/Data/melb_data.csv
  sha256: 3e449c3e95088da8a3a6b10331a5703f2c951d0740f317f97ed9baf0db1fd9f8
  target: Price
  features: [Rooms, Type, Distance, Bathroom, Car, Landsize, BuildingArea, YearBuilt, Regionname]
preprocessing:
  - outlier_filter: {columns: [Landsize, BuildingArea]}  # Test rows are all kept.
model:
  name: decision_tree
  params: {max_depth: 10}
evaluation:
  protocol: holdout
  test_size: 0.25
  metrics: [mae, r2]
