# A cell like Comedy|Romance becomes one indicator an item:
#   mlrun transform MODEL --input movies.csv
# Data: GroupLens MovieLens (Harper and Konstan, 2015). Not for commercial use.
dataset:
  path: https://raw.githubusercontent.com/smanihwr/ml-latest-small/ba3cd91761e54faa64483456b619d1a1f4d70971/movies.csv
  sha256: c47b783f23eb304413307e1bb05335e427737da20ec8d3c0e96335567dd5f3dc
  id: movieId
  features: [genres]
  types: {genres: set}
model: passthrough
