"""The library changes no setting of the process that it runs in. Only entry points may."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import matplotlib as mpl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from polars_tsp._core.blas import serial_blas
from polars_tsp.datasets import golub
from polars_tsp.report.figures.canvas import house_style
from polars_tsp.signature import fit

UNDER_A_CAP = """
import atexit, gc, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**40, 2**40))
looked_up = []
sys.addaudithook(lambda event, args: event == "ctypes.dlsym" and looked_up.append(args[1]))
collector = lambda: (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())
before = collector()
atexit.register(lambda: print("mallopt" in looked_up, collector() != before))
import polars_tsp
"""


def test_the_users_numba_and_warnings_are_left_alone():
    program = """
import warnings, numba, numpy, polars_tsp
before = list(warnings.filters), numpy.geterr(), numba.config.OPT
polars_tsp.datasets.golub()[:, :9].tsp.rank("class")
assert before == (list(warnings.filters), numpy.geterr(), numba.config.OPT)

@numba.experimental.jitclass([("x", numba.int64)])
class Box:
    def __init__(self, x):
        self.x = x + 1

print(Box(2).x)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "3\n"


@pytest.mark.skipif(sys.platform != "linux", reason="address-space caps are read on Linux only")
@pytest.mark.parametrize(
    ("call", "tuned"),
    [
        ("polars_tsp.datasets.golub()[:, :9].tsp.screen('class', nperm=9)", "False False"),
        ("polars_tsp.limit_malloc_arenas()", "True False"),
        ("from polars_tsp.cli import main; sys.argv[1:] = ['--help']; main()", "True True"),
    ],
)
def test_only_the_command_and_the_opt_in_tune_malloc_or_the_collector(call, tuned):
    plain = {name: value for name, value in os.environ.items() if name != "MALLOC_ARENA_MAX"}
    command = [sys.executable, "-c", UNDER_A_CAP + call]
    assert subprocess.check_output(command, text=True, env=plain).endswith(f"{tuned}\n")


def test_blas_gets_its_threads_back_when_the_last_caller_leaves():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    fit(golub()[:, :40], "class")  # This loads SciPy's own BLAS too.
    with threadpool_limits(2, "blas"):
        before = counts()
        with serial_blas:
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(lambda _: fit(golub()[:, :40], "class"), range(4)))
            assert counts() == {1}
        assert counts() == before == {2}


def test_figures_drawn_on_two_threads_restore_the_users_style():
    first_in, second_in, first_out = Event(), Event(), Event()

    def first():
        with house_style():
            first_in.set()
            second_in.wait(0.5)
        first_out.set()

    def second():
        first_in.wait(60)
        with house_style():
            second_in.set()
            first_out.wait(60)
            return mpl.rcParams["font.size"]

    with house_style():
        ours = mpl.rcParams["font.size"]
    with mpl.rc_context({"font.size": 33}), ThreadPoolExecutor(2) as pool:
        drawings = [pool.submit(first), pool.submit(second)]
        assert [drawing.result() for drawing in drawings] == [None, ours]
        assert mpl.rcParams["font.size"] == 33
