"""How time and memory grow with the table and with threads. No peer is needed."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil

from benchmarks import tables
from benchmarks.core_limit import additions_a_second, comparisons_a_second
from benchmarks.measure import (
    Row,
    measured_alone,
    show_ratio,
    show_time,
    timed,
    timed_once,
    verdict,
)
from polars_tsp import rank, relief, screen
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.stages import prepare_screen, search_shard

Call = Callable[..., Any]

_CALLS: dict[str, Call] = {
    "rank": rank,
    "screen": partial(screen, seed=1),
    "relief.score": relief.score,
    "relief.permute": partial(relief.permute, seed=1),
}


def threads() -> Iterator[Row]:
    for name, shape in (
        ("rank", (500, 20_000)),
        ("screen", (500, 5_000)),
        ("relief.permute", (1_000, 100)),
    ):
        one, two = (_seconds(name, tables.noise(*shape), threads=count) for count in (1, 2))
        yield Row(
            f"`{name}`, {_shape(shape)}, two threads", show_time(two), f"one, {show_time(one)}",
            show_ratio(one / two), "1.7×", verdict(one / two >= 1.7),
        )  # fmt: skip


def core() -> Iterator[Row]:
    seconds = _seconds("rank", tables.noise(500, 20_000), threads=1)
    rate, limit = 500 * comb(20_000, 2) / seconds, comparisons_a_second()
    yield Row(
        "`rank`, 500 × 20,000, one thread", f"{rate / 1e9:.0f} billion/s",
        f"the core's limit, {limit / 1e9:.0f} billion/s", f"{rate / limit:.0%}", "–", "–",
    )  # fmt: skip
    options = ScreenOptions("class", seed=1, threads=1)
    search = partial(search_shard, prepare_screen(tables.noise(500, 5_000), options), options)
    a_pair = timed(search, patience=1.0).seconds / comb(5_000, 2)
    least = 500 / 4 * 1_000 / additions_a_second()  # On noise, a quarter of the rows are added.
    yield Row(
        "a pair under 1,000 labelings, 500 × 5,000, one thread", f"{a_pair * 1e9:.0f} ns",
        f"its adders alone, {least * 1e9:.0f} ns", f"{least / a_pair:.0%}", "–", "–",
    )  # fmt: skip


def designs() -> Iterator[Row]:
    """Time and peak memory beside those of the plain screen."""
    plain, usual = _design_cost({"target": "class"})
    for name, options, most in (
        ("4 strata", {"target": "class", "strata": "batch"}, 1.3),
        ("amounts", {"target": "time", "task": "regression"}, 2.5),
        ("survival", {"target": "time", "event": "died"}, 4),
        ("three covariates", {"target": "class", "covariates": ["c0", "c1", "c2"]}, 4),
    ):
        seconds, peak = _design_cost(options)
        yield Row(
            f"`screen`, 500 × 5,000, {name}", f"{show_time(seconds)}, {peak:.2f} GB",
            f"plain, {show_time(plain)}, {usual:.2f} GB", show_ratio(seconds / plain),
            f"at most {most}×", verdict(seconds <= most * plain),
        )  # fmt: skip


def _design_cost(options: dict[str, Any]) -> tuple[float, float]:
    _screen_design(options, 100)  # Compiles.
    return measured_alone(_screen_design, options, 5_000)


def _screen_design(options: dict[str, Any], n_genes: int) -> float:
    table, random = tables.noise(500, n_genes), np.random.default_rng(2)
    genes = table.drop("class").columns
    table = table.with_columns(
        batch=random.integers(0, 4, 500),
        time=random.exponential(size=500),
        died=random.random(500) < 0.6,
        **{f"c{number}": random.normal(size=500) for number in range(3)},
    )
    screen(table, features=genes[:100], seed=1, **options)
    return timed_once(partial(screen, table, features=genes, seed=1, **options)).seconds


def sizing() -> Iterator[Row]:
    """A whole run of the workflow, from a Parquet file. It takes minutes."""
    with tempfile.TemporaryDirectory() as folder:
        tables.planted(tables.noise(5_000, 20_000)).write_parquet(Path(folder, "table.parquet"))
        command = [sys.executable, "-m", "polars_tsp", "workflow", "--config"]
        command += ["input=table.parquet", "target=class", "seed=1"]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.2)
        seconds = time.perf_counter() - start
    yield Row(
        "the workflow, 5,000 × 20,000", show_time(seconds), "peak memory of all its processes",
        f"{peak / 1e9:.1f} GB", "–", "FAILED" if process.returncode else "–",
    )  # fmt: skip


def memory() -> Iterator[Row]:
    for name, label, build, limit in (
        ("rank", "500 × 20,000", partial(tables.noise, 500, 20_000), 1),
        ("rank", "500 × 60,000", partial(tables.noise, 500, 60_000), 3),
        ("rank", "500 × 70,000", partial(tables.noise, 500, 70_000), 3.5),
        ("rank", "100 × 10,000, 25 million tied", partial(tables.perfect_pairs, 100, 10_000), 1),
        ("screen", "BCR/ABL task", tables.bcr_abl, 1),
        ("relief.score", "50,000 × 50", partial(tables.noise, 50_000, 50), 2),
    ):
        _, peak = measured_alone(_build_and_run, name, build)
        yield Row(
            f"`{name}`, {label}", "peak memory", "–", f"{peak:.2f} GB", f"under {limit} GB",
            verdict(peak < limit),
        )  # fmt: skip


def _build_and_run(name: str, build: Callable[[], pl.DataFrame]) -> None:
    _CALLS[name](build(), "class")


def _seconds(name: str, table: pl.DataFrame, **options: Any) -> float:
    return timed(partial(_CALLS[name], table, "class", **options)).seconds


def _shape(shape: tuple[int, int]) -> str:
    return f"{shape[0]:,} × {shape[1]:,}"
