import numpy as np
import pytest

from mlrun_cli.config.spaces import Range, grid_values, parse_dimension
from mlrun_cli.config.sweeps import expand
from mlrun_cli.errors import InputError


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("1..3", [1, 2, 3]),
        (["1..2", 10, None], [1, 2, 10, None]),
        ("rbf", ["rbf"]),
        ({"linear": [0, 1], "points": 3}, [0.0, 0.5, 1.0]),
        ({"linear": [50, 150], "points": 3}, [50, 100, 150]),
        ({"log": [0.01, 1], "points": 3}, [0.01, 0.1, 1.0]),
    ],
)
def test_grid_values(spec, expected):
    assert repr(grid_values(spec)) == repr(expected)


def test_a_log_range_is_numpys():
    values = grid_values({"log": [0.01, 1000], "points": 11})
    assert values == pytest.approx(np.logspace(-2, 3, 11), rel=1e-14)


@pytest.mark.parametrize(
    "spec", [[], "5..1", "0.1..1", {"log": [1]}, {"linear": [2, 1]}, {"log": [1, 2], "points": 1}]
)
def test_a_bad_dimension_is_refused(spec):
    with pytest.raises(InputError):
        parse_dimension(spec)


def test_a_huge_range_can_be_sampled_but_not_listed():
    assert parse_dimension("1..1000000000") == Range("int", 1, 10**9)
    with pytest.raises(InputError, match="1,000,000,000 values"):
        grid_values("1..1000000000")


def test_a_sweep_is_every_combination():
    assert expand([]) == [[]]
    assert expand(["a=x,y", "b=1..2"]) == [
        ["a=x", "b=1"], ["a=x", "b=2"], ["a=y", "b=1"], ["a=y", "b=2"]
    ]  # fmt: skip
    assert expand(["a=[1,2],{b: 3, c: 4}"]) == [["a=[1,2]"], ["a={b: 3, c: 4}"]]


@pytest.mark.parametrize("override", ["a=,", "a='x,y'", "a=../b.csv", "tuning.space.k=1..9"])
def test_what_is_one_value_stays_one(override):
    assert expand([override]) == [[override]]


def test_a_huge_sweep_is_refused():
    with pytest.raises(InputError, match="1,000,000,000,000 combinations"):
        expand(["a=1..1000000", "b=1..1000000"])
