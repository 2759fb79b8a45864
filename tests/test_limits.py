import subprocess
import sys

import numpy as np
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


@pytest.mark.skipif(sys.platform != "linux", reason="address-space caps are read on Linux only")
@pytest.mark.parametrize("room", [60_000_000, 300_000_000])
@pytest.mark.parametrize("opt_in", ["polars_tsp.limit_malloc_arenas()", ""])
def test_a_file_that_does_not_fit_under_a_cap_is_refused(tmp_path, room, opt_in):
    values = np.random.default_rng(0).normal(size=(2_000, 1_000)).round(3)
    pl.DataFrame(values, orient="row").write_csv(path := tmp_path / "table.csv")
    program = f"""
import psutil, polars_tsp
cap = psutil.Process().memory_info().vms + {room}
psutil.Process().rlimit(psutil.RLIMIT_AS, (cap, cap))
{opt_in}
polars_tsp.read_table({str(path)!r})
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 1
    assert "LimitError: Reading table.csv needs" in run.stderr
    assert ("limit_malloc_arenas() first" in run.stderr) == (not opt_in)


def test_too_many_rows_are_refused():
    rows = pl.int_range(1_000_001)
    with pytest.raises(LimitError, match="1,000,001 rows are past the limit"):
        pl.select(a=rows % 3, b=rows % 5, y=rows % 2).tsp.rank("y")
