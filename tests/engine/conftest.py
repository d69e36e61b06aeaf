import numpy as np
import pandas as pd
import pytest

import mlrun_cli


@pytest.fixture
def table():
    """Numbers with a real but imperfect signal, and a column for every role."""
    generator = np.random.default_rng(7)
    frame = pd.DataFrame(generator.normal(size=(90, 3)).round(4), columns=["a", "b", "c"])
    signal = frame.a - frame.b + generator.normal(size=90)
    return frame.assign(
        amount=signal.round(4),
        label=np.where(signal > 0.6, "Cardiac", "NonCardiac"),
        kind=pd.qcut(signal, 3, labels=["low", "mid", "high"]).astype(str),
        patient=generator.permutation(np.repeat([f"p{n:02}" for n in range(18)], 5)),
        day=generator.permutation(pd.date_range("2024-01-01", periods=30).repeat(3)),
        weight=generator.integers(1, 9, size=90) / 2,
    )


@pytest.fixture
def mixed():
    generator = np.random.default_rng(3)
    size = 60
    level = generator.normal(size=size)
    words = ["quiet street near park", "busy road near shops", "large garden and quiet view"]
    frame = pd.DataFrame(
        {
            "area": (50 + 10 * level).round(2),
            "age": generator.uniform(1, 80, size).round(1),
            "colour": generator.choice(["red", "green", "blue"], size),
            "sold": pd.Timestamp("2023-01-01") + pd.to_timedelta(generator.permutation(size), "D"),
            "note": [f"{generator.choice(words)} lot{n}" for n in range(size)],
            "price": (300 + 40 * level + generator.normal(size=size)).round(2),
            "grade": np.where(level > 0, "good", "poor"),
        }
    )
    for offset, column in enumerate(["area", "colour", "sold", "note"]):
        frame.loc[offset::17, column] = None
    return frame


@pytest.fixture
def config_for(tmp_path):
    def build(frame, dataset, **config):
        path = tmp_path / "table.csv"
        frame.to_csv(path, index=False)
        return {"dataset": {"path": str(path), **dataset}, **config}

    return build


@pytest.fixture
def train(tmp_path, config_for):
    def call(frame, dataset, jobs=1, command=mlrun_cli.train, **config):
        compute = mlrun_cli.Compute(jobs=jobs)
        full = config_for(frame, dataset, **config)
        return command(full, runs_dir=tmp_path / "runs", compute=compute)

    return call
