"""What only a real process shows: imports, signals and pipes."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from polars_tsp.cli.app import run
from polars_tsp.datasets import golub
from tests.pipeline.tables import planted


def start(*arguments, python=()):
    command = [sys.executable, *python, "-m", "polars_tsp", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_help_loads_nothing_heavy():
    printed, imports = start("screen", "--help", python=["-X", "importtime"]).communicate()
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "--features-in-rows" in printed
    assert "polars" in loaded
    assert not loaded & {"numba", "matplotlib", "snakemake", "sklearn", "yaml", "jsonschema"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_screen_is_quiet_and_leaves_earlier_results(number):
    assert run(["screen", "table.csv", "--target", "class", "--nperm", "19"]) == 0
    earlier = {path: path.read_bytes() for path in Path("results").iterdir()}
    # The unlabelled sample draws a warning just before the search.
    table = golub()
    table[0, "class"] = None
    table.write_parquet("golub.parquet")
    with start("screen", "golub.parquet", "--target", "class", "--nperm", "20000") as process:
        assert process.stderr.readline().startswith("Warning")
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("", -number)
    assert {path: path.read_bytes() for path in Path("results").iterdir()} == earlier


def test_a_closed_pipe_is_quiet():
    planted(n_genes=100).write_csv("wide.csv")
    with start("transform", "wide.csv") as process:
        assert process.stdout.read(6) == "sample"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", -signal.SIGPIPE)


@pytest.mark.skipif(sys.platform != "linux", reason="address-space caps are read on Linux only")
@pytest.mark.parametrize(
    ("room", "line"),
    [
        (40, "demo"),
        *(
            (220, f"{name} table.csv --target class")
            for name in ("screen", "rank", "relief", "fit")
        ),
        (220, "transform table.csv"),
        *((220, f"{name} signature.json table.csv") for name in ("predict", "validate")),
    ],
)
def test_under_a_memory_cap_each_command_is_refused_with_an_estimate(room, line):
    assert run(["fit", "table.csv", "--target", "class", "--no-validate"]) == 0
    program = f"""
import psutil, polars_tsp.cli
cap = psutil.Process().memory_info().vms + {room} * 2**20
psutil.Process().rlimit(psutil.RLIMIT_AS, (cap, cap))
polars_tsp.cli.main()
"""
    command = [sys.executable, "-c", program, *line.split()]
    environment = os.environ | {"POLARS_MAX_THREADS": "2"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 1
    assert re.fullmatch(r"Error: (Starting|Reading \S+) needs about [\d.]+ GB .*\n", done.stderr)


FIRST_RUN = """
import sys
from numba.core import event
from polars_tsp.cli.app import run

with event.install_recorder("numba:compile") as recorder:
    run(sys.argv[1:])
print(*{each.data["dispatcher"].py_func.__name__ for _, each in recorder.buffer}, file=sys.stderr)
"""


def test_a_first_run_leaves_the_search_to_be_compiled_beside_it(tmp_path):
    golub()[:, :60].write_csv(table := tmp_path / "table.csv")
    arguments = [
        "screen",
        str(table),
        "--target",
        "class",
        "--seed",
        "1",
        "--threads",
        "2",
        "--out",
    ]
    first = subprocess.run(
        [sys.executable, "-c", FIRST_RUN, *arguments, str(tmp_path / "first")],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
        capture_output=True,
        text=True,
        check=True,
    )
    compiled = first.stderr.splitlines()[-1].split()
    assert "scan_tiles" in compiled
    assert "scan_labelings" not in compiled
    assert run([*arguments, str(tmp_path / "later")]) == 0
    for name in ("pairs.tsv", "report.html"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "later" / name).read_bytes()


def test_the_second_process_ends_with_the_first(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    with start("screen", "table.csv", "--target", "class", "--threads", "2") as process:
        while not (children := psutil.Process(process.pid).children()):
            assert process.poll() is None
            time.sleep(0.02)
        process.terminate()
    while children[0].is_running() and children[0].status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.05)
    assert not list(tmp_path.glob("kernels/**/*scan_labelings*"))


def test_a_name_after_a_flag_is_told_of_commas(capsys):
    assert run(["screen", "table.csv", "--target", "class", "--covariates", "age", "ER"]) == 1
    assert "commas" in capsys.readouterr().err
