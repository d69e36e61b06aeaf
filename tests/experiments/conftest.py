import io
from pathlib import Path

import pandas as pd
import pytest

from mlrun_cli.config.loading import load_config

# Where the shared copy of a public file lies in a folder of its own.
FOLDERS = {"SMSSpamCollection": "sms", "day.csv": "bike", "movies.csv": "movielens"}


@pytest.fixture
def train(mlrun, project, request):
    """Run an example config. A URL gives way to the local copy, which must match the checksum."""

    def call(name, *overrides, command="train"):
        config = project / "configs" / f"{name}.yaml"
        source = load_config(config).dataset.path or ""
        if "://" in source:
            file = Path(source).name
            copy = request.getfixturevalue("shared_data") / FOLDERS.get(file, "") / file
            overrides = (f"dataset.path={copy}", *overrides)
        result = mlrun(command, config, *overrides, "--json", "--jobs", 1)
        assert result.status == 0, result.err
        return result.json

    return call


@pytest.fixture
def table(mlrun):
    """The CSV that a command prints."""

    def call(*args, stdin=""):
        result = mlrun(*args, stdin=stdin)
        assert result.status == 0, result.err
        return pd.read_csv(io.StringIO(result.out))

    return call
