import io
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session")
def project():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("MLRUN_CLI_TEST_DATA")
    if not folder:
        pytest.skip("set MLRUN_CLI_TEST_DATA to the folder of public datasets")
    return Path(folder).resolve()


@pytest.fixture
def mlrun(tmp_path, monkeypatch, capsys):
    """Run the command line in this process, in an empty working directory."""
    from mlrun_cli.cli.app import run

    monkeypatch.chdir(tmp_path)

    def call(*args, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        status = run([str(arg) for arg in args])
        return Result(status, *capsys.readouterr())

    return call
