"""What compiling adds to the first `polars-tsp screen` of each kind of table."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from benchmarks.measure import Row, show_ratio, show_time, timed_once, verdict
from polars_tsp import datasets

_MOST_RATIO, _MOST_SECONDS = 2.5, 3


def first_use() -> Iterator[Row]:
    """The tables come in this order, and share a cache that starts empty."""
    golub, random = datasets.golub(), np.random.default_rng(1)
    amounts = golub.with_columns(pl.Series("class", random.exponential(size=golub.height)))
    gaps = {c.name: c.set(pl.Series(random.random(len(c)) < 0.05), None) for c in golub[:, 2:]}
    with tempfile.TemporaryDirectory() as folder:
        first, second = _twice(golub, folder)
        yield Row(
            "the first `polars-tsp screen` of Golub", show_time(first),
            f"the second, {show_time(second)}", show_ratio(first / second),
            f"at most {_MOST_RATIO}×", verdict(first <= _MOST_RATIO * second),
        )  # fmt: skip
        for name, table, *options in (
            ("amounts", amounts),
            ("missing values", golub.with_columns(**gaps)),
            ("survival", amounts.with_columns(dead=pl.row_index() % 3 > 0), "--event", "dead"),
        ):
            first, second = _twice(table, folder, *options)
            yield Row(
                f"then the first with {name}", show_time(first), f"the second, {show_time(second)}",
                f"{first - second:.1f} s more", f"{_MOST_SECONDS} s",
                verdict(first - second <= _MOST_SECONDS),
            )  # fmt: skip


def _twice(table: pl.DataFrame, folder: str, *options: str) -> tuple[float, float]:
    table.write_csv(f"{folder}/table.csv")
    command = [sys.executable, "-m", "polars_tsp", "screen", "table.csv", "--target", "class"]
    run = partial(
        subprocess.run,
        [*command, "--seed", "1", *options],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"},
        check=True,
        capture_output=True,
    )
    return timed_once(run).seconds, timed_once(run).seconds
