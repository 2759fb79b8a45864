import pytest

from tests.pipeline.tables import planted


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """Each test starts in an empty folder with table.csv."""
    monkeypatch.chdir(tmp_path)
    frame = planted()
    frame.write_csv("table.csv")
    return frame
