"""Work beside the usual cases that must not cost much more than they do."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks import tables
from benchmarks.measure import Row, show_ratio, show_time, timed, timed_once, verdict
from polars_tsp import datasets, information, rank, read_table, screen, signature, transform
from polars_tsp.screening import stages
from polars_tsp.screening.options import ScreenOptions

Call = Callable[[], Any]

_screen = partial(screen, target="class", seed=1)


def cliffs() -> Iterator[Row]:
    yield from _screens()
    yield from _expressions()
    yield from _files()
    yield from _folds()
    table = tables.noise(20, 700)
    lazy, eager = lambda: transform(table.lazy()).collect(), partial(transform, table)
    yield _within("lazy `transform`, 20 × 700", lazy, "eager", eager, 3)
    wide, narrower = (partial(rank, tables.noise(48, n), "class") for n in (65_536, 65_535))
    yield _within("`rank`, 48 × 65,536", wide, "65,535", narrower, 1.3)


def _screens() -> Iterator[Row]:
    plain = partial(_screen, tables.noise(100, 600))
    yield _within("`screen`, 100 × 600, k = 300", partial(plain, k=300), "k = 20", plain, 3)
    for name, table in (
        ("classes", tables.noise(5_000, 50)),
        ("a numeric target", tables.with_amounts(tables.noise(5_000, 50))),
        ("1% missing", tables.noise(5_000, 50, missing=0.01)),
    ):
        _screen(table, nperm=9)
        seconds = timed_once(partial(_screen, table)).seconds
        work = f"`screen`, 5,000 × 50, {name}"
        yield Row(work, show_time(seconds), "–", "–", "10 s", verdict(seconds <= 10))
    plain = partial(_screen, tables.noise(300, 3_000))
    for name, harder, most in (
        ("5% missing", {"missing": 0.05}, 2.5),
        ("4 classes", {"classes": 4}, 2.5),
    ):
        call = partial(_screen, tables.noise(300, 3_000, **harder))
        yield _within(f"`screen`, 300 × 3,000, {name}", call, "plain", plain, most)
    options = ScreenOptions("class", k=700, seed=1)
    search = partial(stages.search_shard, stages.prepare_screen(datasets.golub(), options), options)
    yield _within(
        "one of two shards, Golub, k = 700", partial(search, 0, 2), "unsharded", search, 0.7
    )


def _folds() -> Iterator[Row]:
    classes = tables.noise(400, 8_000)
    followed = tables.with_amounts(classes).with_columns(dead=pl.row_index() % 3 > 0)
    for name, table, design in (
        ("classes", classes, {}),
        ("survival", followed, {"event": "dead"}),
    ):
        crossed = partial(signature.cross_validate, table, "class", seed=1, **design)
        once = partial(rank, table, "class", **design)
        yield _within(f"`cross_validate`, 400 × 8,000, {name}", crossed, "`rank`", once, 6)


def _expressions() -> Iterator[Row]:
    golub = datasets.golub()
    long, scores = (
        golub.unpivot(index=["sample", "class"]),
        partial(information.scores, golub, "class"),
    )
    by_column = information.score_expr(pl.exclude("sample", "class"), "class")
    by_group = information.score_expr(pl.col("value"), "class")
    for name, call in (
        ("a column each", lambda: golub.select(by_column)),
        ("a group each", lambda: long.group_by("variable").agg(by_group)),
    ):
        yield _within(f"`mi.score`, Golub's genes, {name}", call, "`mi.scores`", scores, 6)
    zero = pl.Series([0.0])
    empty = pl.exclude("sample", "class").map_batches(lambda _: zero, pl.Float64)
    floor = "an empty Python function for each of those columns"
    yield _within(floor, partial(golub.select, empty), "`mi.scores`", scores, 6)


def _files() -> Iterator[Row]:
    counts = tables.sparse_counts(20_000, 100).drop("class")
    with tempfile.TemporaryDirectory() as folder:
        genes, tall, book = (Path(folder, name) for name in ("genes.csv", "tall.csv", "book.xlsx"))
        counts.select(pl.format("gene{}", pl.row_index()).alias("gene"), pl.all()).write_csv(genes)
        tables.noise(100_000, 20).write_csv(tall)
        tables.noise(200, 1_000).write_excel(book)
        for name, path, options, plain in (
            ("20,000 genes in rows × 100", genes, {"features_in_rows": True}, pl.read_csv),
            ("100,000 × 20", tall, {}, pl.read_csv),
            ("xlsx, 200 × 1,000", book, {}, pl.read_excel),
        ):
            ours, against = partial(read_table, path, **options), f"`pl.{plain.__name__}`"
            yield _within(f"`read_table`, {name}", ours, against, partial(plain, path), 3)


def _within(work: str, call: Call, name: str, plain: Call, most: float) -> Row:
    seconds, usual = (timed(each, patience=1.0).seconds for each in (call, plain))
    ratio, against = seconds / usual, f"{name}, {show_time(usual)}"
    return Row(
        work,
        show_time(seconds),
        against,
        show_ratio(ratio),
        f"at most {most}×",
        verdict(ratio <= most),
    )
