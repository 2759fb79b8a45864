"""How time and memory grow with the table and with threads. No peer is needed."""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any

import polars as pl

from benchmarks import tables
from benchmarks.core_limit import comparisons_a_second
from benchmarks.measure import (
    Row,
    peak_gigabytes,
    show_ratio,
    show_time,
    timed,
    timed_once,
    verdict,
)
from polars_tsp import rank, relief, screen

Call = Callable[..., Any]

_CALLS: dict[str, Call] = {
    "rank": rank,
    "screen": partial(screen, seed=1),
    "relief.score": relief.score,
    "relief.permute": partial(relief.permute, seed=1),
}


def growth() -> Iterator[Row]:
    for name, small, large, work in (
        ("rank", (500, 10_000), (5_000, 10_000), 10),
        ("rank", (200, 6_000), (200, 60_000), 100),
        ("screen", (100, 3_000), (1_000, 3_000), 10),
        ("screen", (100, 2_000), (100, 20_000), 100),
        ("relief.permute", (500, 100), (5_000, 100), 100),
        ("relief.permute", (500, 100), (500, 1_000), 10),
    ):
        before, after = (_seconds(name, tables.noise(*shape)) for shape in (small, large))
        grown = after / before
        yield Row(
            f"`{name}`, {_shape(large)}", show_time(after), f"{_shape(small)}, {show_time(before)}",
            show_ratio(grown), f"the work: {work}×", verdict(grown <= 1.25 * work),
        )  # fmt: skip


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


def sizing() -> Iterator[Row]:
    """The two costs of a screen of 10,000 rows, each with the other made negligible."""
    searching = partial(screen, tables.noise(10_000, 2_000), "class", relief_iterations=1)
    a_pair = timed_once(partial(searching, seed=1, threads=1)).seconds / comb(2_000, 2)
    a_labeling = _seconds("screen", tables.noise(10_000, 100), nperm=9, threads=1) / 10
    for work, seconds, whole in (
        ("search, a pair under 1,000 labelings", a_pair, a_pair * comb(60_000, 2)),
        ("Relief, one labeling", a_labeling, a_labeling * 1_000),
    ):
        estimate = f"estimate for 10,000 × 60,000: {whole / 3600:.2f} core hours"
        yield Row(f"10,000 rows, one thread: {work}", show_time(seconds), estimate, *"–––")


def memory() -> Iterator[Row]:
    for name, label, build, limit in (
        ("rank", "500 × 20,000", partial(tables.noise, 500, 20_000), 1),
        ("rank", "500 × 60,000", partial(tables.noise, 500, 60_000), 3),
        ("rank", "500 × 70,000", partial(tables.noise, 500, 70_000), 3.5),
        ("rank", "100 × 10,000, 25 million tied", partial(tables.perfect_pairs, 100, 10_000), 1),
        ("screen", "BCR/ABL task", tables.bcr_abl, 1),
        ("relief.score", "50,000 × 50", partial(tables.noise, 50_000, 50), 2),
    ):
        peak = peak_gigabytes(_build_and_run, name, build)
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
