import pytest

from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.data.sources import load_dataset


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def load(write):
    """A dataset from a path, or from the text or bytes of a file. The target is `y` unless set."""

    def load(source, task=None, **settings):
        path = write(source) if isinstance(source, str | bytes) else source
        return load_dataset(DatasetConfig(path=str(path), **{"target": "y", **settings}), task, 0)

    return load


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a short file take the path of a long one."""
    monkeypatch.setattr("mlrun_cli.data.opening.BLOCK_BYTES", 256)
