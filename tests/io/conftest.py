import shlex

import polars as pl
import pytest

from polars_tsp.cli.app import run
from tests.io.study import FILES


@pytest.fixture
def clean():
    return pl.DataFrame(
        {
            "sample": ["01005", "01010", "03002", "12006"],
            "class": ["ALL", "AML", "ALL", "AML"],
            "TP53": [7.5973, -0.25, 1e-07, 0.30000000000000004],
            "MYC": [0, 12, 523, 41234],
            "EGFR": [2.0, None, 1234.5, 3.25],
        }
    )


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly, and give its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


class Command:
    """Runs a command among the sample files, and keeps what it `said`."""

    def __init__(self, capsys):
        self.capsys = capsys

    def status(self, line):
        status = run(shlex.split(line))
        self.printed, self.said = self.capsys.readouterr()
        return status

    def __call__(self, line):
        assert self.status(line) == 0, self.said
        return pl.read_csv(self.printed.encode(), separator="\t")

    def fails(self, line):
        assert self.status(line) == 1
        return self.said


@pytest.fixture
def command(capsys, monkeypatch):
    monkeypatch.chdir(FILES)
    return Command(capsys)
