import pytest
from hypothesis import HealthCheck, settings

import polars_tsp
from polars_tsp._core import parallel

# No deadline: an example may have to compile its kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def golub():
    return polars_tsp.datasets.golub()


@pytest.fixture
def block_cells(monkeypatch):
    """Sets the size of a block of work for one test, so that a small table takes many blocks."""
    return lambda cells: monkeypatch.setattr(parallel, "BLOCK_CELLS", cells)
