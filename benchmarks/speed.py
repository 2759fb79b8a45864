"""Our time beside a peer's: warm, from DataFrame to result, on the same cores."""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any

import numpy as np
import polars as pl

from benchmarks import peers, tables
from benchmarks.measure import Row, Timed, show_ratio, show_time, timed, verdict
from polars_tsp import datasets, information, rank, relief, screen, signature, transform


def ranking() -> Iterator[Row]:
    plain = timed(partial(rank, tables.noise(500, 20_000), "class")).seconds
    yield _by_rate("`rank`, 500 × 20,000", plain, 500 * comb(20_000, 2), 300)
    harder: dict[str, tuple[Callable[[int, int], pl.DataFrame], bool]] = {
        "5 classes": (partial(tables.noise, classes=5), False),
        "5% missing": (partial(tables.noise, missing=0.05), False),
        "zero-inflated counts, `both_orders`": (tables.sparse_counts, True),
    }
    for name, (build, both) in harder.items():
        seconds = timed(partial(rank, build(500, 20_000), "class", both_orders=both)).seconds
        cost = seconds / plain
        yield Row(
            f"the same, {name}", show_time(seconds), "the time above", show_ratio(cost),
            "at most 3×", verdict(cost <= 3),
        )  # fmt: skip
    table = tables.noise(200, 1_000)
    ours = timed(lambda: rank(table, "class")["mi"])
    peer = peers.mim_of_transform(table)
    yield _beside("`rank`, 200 × 1,000", ours, "`MIM(tspTransform(x))`", peer, 1_500, _same_values)


def screening() -> Iterator[Row]:
    for name, table, target in (
        ("BCR/ABL task", tables.bcr_abl(), 4_000),
        ("500 × 5,000", tables.noise(500, 5_000), 4_000),
        ("500 × 5,000, 4 classes", tables.noise(500, 5_000, classes=4), 1_000),
    ):
        ours = timed(partial(screen, table, "class", seed=1))
        work = table.height * ours.answer.n_pairs * 1_000
        yield _by_rate(f"`screen`, {name}", ours.seconds, work, target)


def permuting() -> Iterator[Row]:
    complete, holed = tables.noise(1_000, 100), tables.noise(1_000, 100, missing=0.05)
    for name, table, estimator, target in (
        ("equalK", complete, "ReliefFequalK", 500),
        ("expRank", complete, "ReliefFexpRank", 300),
        ("equalK, 5% missing", holed, "ReliefFequalK", 15),
        ("expRank, 5% missing", holed, "ReliefFexpRank", 15),
    ):
        run = timed(partial(relief.permute, table, "class", seed=1, estimator=estimator))
        ours, peer = (
            Timed(run.seconds, run.answer.standardized),
            peers.permute_relief(table, estimator),
        )
        work = f"`relief.permute`, 1,000 × 100, {name}"
        yield _beside(work, ours, "`permuteRelief`", peer, target, _same_by_name)


def scoring() -> Iterator[Row]:
    table = tables.noise(1_000, 100)
    many = timed(lambda: relief.permute(table, "class", seed=1, estimator="ReliefFequalK"))
    peer = peers.relief_fits(table, "fast-select", 101)
    yield _beside("`relief.permute`, 1,000 × 100, equalK", many, "101 fast-select fits", peer, 10)
    one = timed(lambda: relief.score(table, "class", estimator="ReliefFequalK"))
    for package, target in (("fast-select", 1), ("skrebate", 40)):
        peer = peers.relief_fits(table, package, 1)
        yield _beside(
            "`relief.score`, 1,000 × 100, equalK", one, f"one {package} fit", peer, target
        )


def transforming() -> Iterator[Row]:
    table = tables.noise(200, 450)
    built = timed(lambda: transform(table))
    ours = Timed(built.seconds, built.answer.drop("class").to_numpy().sum(axis=0))
    peer = peers.transform(table)
    yield _beside("`transform`, 200 × 450", ours, "`tspTransform`", peer, 5, _same_values)


def selecting() -> Iterator[Row]:
    table = tables.flags(200, 100_000)
    methods: dict[information.Method, int] = {"CMIM": 1, "JMI": 5}
    for method, target in methods.items():
        run = timed(partial(information.select, table, "class", k=20, method=method))
        ours, peer = Timed(run.seconds, dict(run.answer.rows())), peers.select(table, method)
        work = f"`mi.select`, {method}, k = 20, 200 × 100,000 Boolean"
        yield _beside(work, ours, f"praznik's `{method}`", peer, target, _same_by_name)


def fitting() -> Iterator[Row]:
    golub = datasets.golub()
    run = timed(lambda: signature.fit(golub, "class", model="votes", k=9))
    ours, peer = Timed(run.seconds, run.answer.pairs["score"]), peers.switchbox(golub)
    yield _beside(
        "`signature.fit`, Golub, k = 9", ours, "`SWAP.KTSP.Train`", peer, 100, _same_values
    )


def _by_rate(work: str, seconds: float, comparisons: int, target: int) -> Row:
    ours = f"{show_time(seconds)} ({comparisons / seconds / 1e9:,.0f} billion/s)"
    if (rate := peers.praznik_rate()) is None:
        return Row(work, ours, "praznik: absent", "–", f"{target:,}×", "–")
    ratio = comparisons / seconds / rate
    peer = f"praznik's rate, {rate / 1e9:.3f} billion/s"
    return Row(work, ours, peer, show_ratio(ratio), f"{target:,}×", verdict(ratio >= target))


def _beside(
    work: str,
    ours: Timed[Any],
    name: str,
    peer: Timed[Any] | None,
    target: int,
    agree: Callable[[Any, Any], bool] | None = None,
) -> Row:
    if peer is None:
        return Row(work, show_time(ours.seconds), f"{name}: absent", "–", f"{target:,}×", "–")
    ratio = peer.seconds / ours.seconds
    outcome = verdict(ratio >= target)
    if agree:
        outcome += ", same answer" if agree(ours.answer, peer.answer) else ", ANSWERS DIFFER"
    against = f"{name}, {show_time(peer.seconds)}"
    return Row(work, show_time(ours.seconds), against, show_ratio(ratio), f"{target:,}×", outcome)


def _same_values(ours: pl.Series | list[float], theirs: peers.Scores | list[float]) -> bool:
    """In order, but not by name: R's rounding orders equal scores."""
    values = list(theirs.values() if isinstance(theirs, dict) else theirs)
    return len(ours) == len(values) and np.allclose(ours, values, rtol=0, atol=1e-9)


def _same_by_name(ours: peers.Scores, theirs: peers.Scores) -> bool:
    return ours.keys() == theirs.keys() and _same_values([ours[name] for name in theirs], theirs)
