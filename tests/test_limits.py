import subprocess
import sys

import polars as pl
import pytest

from polars_tsp import LimitError

UNDER_A_CAP = """
import psutil, polars_tsp
golub = polars_tsp.datasets.golub()
golub[:, :30].tsp.screen("class", nperm=9)
process = psutil.Process()
cap = process.memory_info().vms + 600_000_000
process.rlimit(psutil.RLIMIT_AS, (cap, cap))
try:
    golub.tsp.screen("class", nperm=1_000_000)
except polars_tsp.LimitError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="address-space caps are read on Linux only")
def test_work_past_a_memory_cap_is_refused_with_its_estimate():
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert "1,000,000 permutations of 38 rows needs about 0.91 GB" in run.stdout, run.stderr


def test_too_many_rows_are_refused():
    rows = pl.int_range(1_000_001)
    with pytest.raises(LimitError, match="1,000,001 rows are past the limit"):
        pl.select(a=rows % 3, b=rows % 5, y=rows % 2).tsp.rank("y")
