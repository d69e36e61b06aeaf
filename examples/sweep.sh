#!/bin/sh
# Every combination in one call, ranked with the mean and spread over seeds.
# Run it again, and it trains only what is missing.
set -eu
config="$(dirname "$0")/../configs/svm_iris.yaml"

mlrun sweep "$config" name=sweep model.params.C=0.1,1 seed=1..3
mlrun runs sweep --csv > sweep.csv
