import polars as pl
import pytest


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
