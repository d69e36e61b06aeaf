#!/bin/sh
# One run for each C, then a prediction from the best. Faster as: mlrun warm -- sh loop.sh
set -eu
config="$(dirname "$0")/../configs/svm_iris.yaml"

for C in 0.01 0.1 1; do
    mlrun train "$config" name=loop model.params.C="$C" > /dev/null
done

mlrun runs loop --sort accuracy
mlrun predict "$(mlrun runs loop --best --model-path)" 3.2 1.1
