import json

import numpy as np
import pandas as pd
import pytest

from mlrun_cli.data.checks import check_data, repeated_rows
from mlrun_cli.data.profile import profile


@pytest.fixture
def noise():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))


@pytest.fixture
def findings(load):
    def findings(frame):
        return {each.name: each.message for each in check_data(load(frame.to_csv(index=False)))}

    return findings


def test_honest_data_raises_nothing(findings, noise, shared_data, load):
    assert not findings(noise.assign(y=noise.a + noise.b / 3 + noise.c / 7))
    assert not findings(noise.assign(y=noise.a + noise.b > 0))
    assert not check_data(load(shared_data / "Iris.csv", target="Species"))
    assert not check_data(load(shared_data / "titanic/train.csv", target="Survived"))


def test_a_column_that_gives_the_target_away(findings, noise):
    sign = np.where(noise.a > 0, "up", "down")
    for frame in (
        noise.assign(y=np.exp(noise.a)),
        noise.assign(y=sign),
        noise.assign(y=noise.a > 0, a=sign),
    ):
        assert findings(frame)["leak"].startswith('"a" gives "y" away')


def test_columns_that_add_up_to_the_target(shared_data, load):
    [notice] = check_data(load(shared_data / "bike/day.csv", target="cnt"))
    assert '"cnt" equals "casual" + "registered"' in notice.message


def test_imbalance_and_repeating_identifiers(findings, noise):
    found = findings(noise.assign(patient_id=np.arange(200) % 20, y=["rare"] * 8 + ["usual"] * 192))
    assert '"rare" only 8' in found["imbalance"]
    assert "dataset.group" in found["identifier"]


@pytest.mark.parametrize(
    ("name", "target", "repeats"),
    [
        ("winequality-white.csv", "quality", 937),
        ("winequality-red.csv", "quality", 240),
        ("sms/SMSSpamCollection", "column_1", 403),
    ],
)
def test_repeated_rows_match_the_published_counts(shared_data, load, name, target, repeats):
    codes = repeated_rows(load(shared_data / name, "classification", target=target))
    assert len(codes) - len(set(codes)) == repeats


def test_repeated_rows_with_blanks(load):
    assert list(repeated_rows(load("a,b,y\n,u,p\n1,,p\n,u,p\n,u,q\n1,,p\n"))) == [0, 1, 0, 2, 1]


def test_profile_agrees_with_pandas(shared_data, load):
    path = shared_data / "titanic/train.csv"
    facts = json.loads(json.dumps(profile(load(path, target="Survived")), allow_nan=False))
    frame, columns = pd.read_csv(path), {each["name"]: each for each in facts["columns"]}
    age = columns["Age"]
    assert (age["missing"], age["max"], sum(age["histogram"]["counts"])) == (177, 80, 714)
    assert age["correlation"] == pytest.approx(frame.Age.corr(frame.Survived))
    assert columns["Sex"]["top"] == [["male", 577], ["female", 314]]
    assert facts["target"][0]["top"] == [[0, 549], [1, 342]]
