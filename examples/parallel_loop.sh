#!/bin/sh
# Two runs at a time, on one core each. Faster as: mlrun warm -- sh parallel_loop.sh
set -eu
config="$(dirname "$0")/../configs/svm_iris.yaml"

printf '%s\n' 0.01 0.2 5 100 |
    xargs -P 2 -I {} mlrun train "$config" name=parallel model.params.gamma={} --jobs 1 > /dev/null

mlrun runs parallel --sort accuracy
mlrun predict "$(mlrun runs parallel --best --model-path)" 3.2 1.1
