import io
import shutil
import sys

import pytest


@pytest.fixture(scope="session")
def iris_config(project):
    return project / "configs" / "svm_iris.yaml"


@pytest.fixture(scope="session")
def iris_run(iris_config, tmp_path_factory):
    from mlrun_cli.workflows.train import train

    return train(iris_config, runs_dir=tmp_path_factory.mktemp("runs"))


@pytest.fixture
def checkout(project, tmp_path):
    """The working directory, with the project's configs and datasets."""
    for folder in ("configs", "datasets"):
        shutil.copytree(project / folder, tmp_path / folder)


@pytest.fixture
def on_terminal(mlrun, monkeypatch):
    """Run a command with standard output on a terminal, and return what it shows."""

    class Screen(io.StringIO):
        def isatty(self):
            return True

    def call(*args, width=80):
        with monkeypatch.context() as patch:
            patch.setenv("COLUMNS", str(width))
            patch.setenv("TERM", "xterm")
            patch.setattr(sys, "stdout", screen := Screen())
            result = mlrun(*args)
        assert result.status == 0, result.err
        return screen.getvalue()

    return call
