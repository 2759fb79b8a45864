"""Our time beside a peer's: warm, from DataFrame to result, on the same cores."""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any

import numpy as np
import polars as pl

from benchmarks import peers, tables
from benchmarks.measure import Row, Timed, show_ratio, show_time, timed, verdict
from polars_tsp import datasets, information, pairs, rank, relief, screen, signature, transform
from polars_tsp._kernels.lanes import HAS_AVX512
from polars_tsp.information.measures import MATRICES, SCORES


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
        ("BCR/ABL task", tables.bcr_abl(), 30_000),
        ("500 × 5,000", tables.noise(500, 5_000), 20_000 if HAS_AVX512 else 12_000),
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
    for package, target in (("fast-select", 2), ("skrebate", 40)):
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
    methods: dict[information.Method, int] = {"CMIM": 2, "JMI": 5}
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


def measuring() -> Iterator[Row]:
    """praznik's other functions. Those that compare each two features get fewer."""
    for rows, columns, few in ((200, 1_000, 100), (5_000, 2_000, 200)):
        wide, narrow = tables.noise(rows, 1 + columns), tables.noise(rows, 1 + few)
        for kind, call, measures in (
            ("Scores", information.scores, SCORES),
            ("Matrix", information.matrix, MATRICES),
        ):
            for name, measure in measures.items():
                table, given = narrow if measure.uses("W") else wide, measure.uses("Z")
                ours = partial(call, table if given else table.drop("g0"), "class", measure=name)
                run = timed(partial(ours, given="g0" if given else None))
                numbers = (
                    run.answer.drop("feature").to_numpy().ravel("F" if kind == "Matrix" else "C")
                )
                arguments = "".join(f", {v.lower()}" for v in "YZ" if measure.uses(v))
                peer = peers.praznik(table, f"{name}{kind}(x{arguments})")
                work = f"`mi.{call.__name__}`, {name}, {rows:,} × {table.width - 2:,}"
                yield _beside(
                    work, Timed(run.seconds, numbers), f"`{name}{kind}`", peer, 2, _same_values
                )
    for rows in (100, 500):
        table, shape = tables.noise(rows, 51), f"{rows} × 50"
        features = table.drop("g0", "class")
        run = timed(partial(pairs.kendall, features))
        codes = run.answer.select(pl.all().to_physical() + 1).to_numpy().ravel("F")
        peer = peers.praznik(table, "kTransform(x)")
        yield _beside(
            f"`kendall`, {shape}", Timed(run.seconds, codes), "`kTransform`", peer, 2, _same_values
        )
        run = timed(partial(pairs.kendall_inverse, run.answer))
        ranks, peer = (
            Timed(run.seconds, run.answer.to_numpy().ravel("F")),
            peers.kendall_inverse(table.drop("g0")),
        )
        yield _beside(f"`kendall_inverse`, {shape}", ranks, "`kInverse`", peer, 2, _same_values)


def extracting() -> Iterator[Row]:
    """What polars alone takes to hand over the values, which a peer has from the start."""
    for table, call, name in (
        (tables.noise(200, 1_000), information.scores, "`mi.scores`"),
        (tables.noise(200, 2_000), partial(relief.score, estimator="MultiSURF"), "MultiSURF"),
        (tables.flags(200, 100_000), partial(information.select, k=20, method="CMIM"), "CMIM"),
    ):
        whole, floor = (
            timed(each).seconds for each in (partial(call, table, "class"), partial(_values, table))
        )
        work = f"the values of {table.height} × {table.width - 1:,}, out of polars on one thread"
        against = f"{name}, {show_time(whole)}"
        yield Row(work, show_time(floor), against, f"{floor / whole:.0%}", "–", "–")


def _values(table: pl.DataFrame) -> None:
    """In the quickest way that we know."""
    names = table.columns[:-1]
    for start in range(0, len(names), 10_000):
        some = table[names[start : start + 10_000]]
        _ = some.unpivot() if isinstance(some[0, 0], bool) else some.to_numpy()


def surfing() -> Iterator[Row]:
    """fast-select works in single precision, so its answer is not compared."""
    for shape in ((400, 100), (2_000, 200), (200, 2_000)):
        table = tables.noise(*shape)
        ours = timed(lambda t=table: relief.score(t, "class", estimator="MultiSURF")["score"])
        work = f"`relief.score`, MultiSURF, {shape[0]:,} × {shape[1]:,}"
        yield _beside(work, ours, "fast-select", peers.multisurf(table, "fast-select"), 2)
        yield _beside(work, ours, "skrebate", peers.multisurf(table, "skrebate"), 2, _same_values)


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
    target: float,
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
    values = list(theirs.values()) if isinstance(theirs, dict) else theirs
    return len(ours) == len(values) and np.allclose(ours, values, rtol=0, atol=1e-9)


def _same_by_name(ours: peers.Scores, theirs: peers.Scores) -> bool:
    return ours.keys() == theirs.keys() and _same_values([ours[name] for name in theirs], theirs)
