"""Time and memory at ten times the samples, genes or cohorts, beside what the job needs."""

import tempfile
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from benchmarks import tables
from benchmarks.measure import Row, show_ratio, show_time, timed_once, verdict
from polars_tsp import TspWarning, rank, read_table, relief, screen, signature

Call = Callable[[], Any]

_ALLOWANCE = 1.25
_SURVIVAL: dict[str, Any] = {"event": "dead", "strata": "site", "covariates": "age"}


class Size(NamedTuple):
    samples: int
    genes: int
    cohorts: int = 1


def growth() -> Iterator[Row]:
    """Memory is the peak of Python's and numpy's, beyond the table. No job needs over 10 times."""
    # Last come the powers of samples, genes and cohorts with which the work grows.
    jobs: list[tuple[str, Callable[[Size, Path], Call], Size, Size]] = [
        ("`rank`", _plain(rank), Size(300, 5_000), Size(1, 2, 0)),
        ("`screen`", _plain(screen, seed=1), Size(100, 2_000), Size(1, 2, 0)),
        ("`relief.permute`", _plain(relief.permute, seed=1), Size(500, 100), Size(2, 1, 0)),
        (
            "`cross_validate`",
            _plain(signature.cross_validate, seed=1),
            Size(200, 2_000),
            Size(1, 2, 0),
        ),
        ("`screen`, survival", _followed(screen, seed=1), Size(120, 800, 2), Size(1, 2, 1)),
        # Each cohort is a fold of its own.
        (
            "`cross_validate`, survival",
            _followed(signature.cross_validate, seed=1),
            Size(120, 800, 2),
            Size(1, 2, 2),
        ),
        # Concordance compares each two samples of a cohort.
        ("`validate`, survival", _validating, Size(200, 2_000, 2), Size(2, 1, 1)),
        ("`read_table`", _reading, Size(100, 2_000, 2), Size(1, 1, 1)),
    ]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", TspWarning)
        for name, build, usual, powers in jobs:
            seconds, peak = _cost(build(usual, Path(folder)))
            for what, power in powers._asdict().items():
                if not power:
                    continue
                larger = usual._replace(**{what: 10 * getattr(usual, what)})
                more_seconds, higher = _cost(build(larger, Path(folder)))
                slower, fuller = more_seconds / seconds, higher / peak
                yield Row(
                    f"{name}, 10 times the {what}",
                    f"{show_time(more_seconds)}, {higher / 1e6:,.0f} MB",
                    f"{_shown(usual)}, {show_time(seconds)}, {peak / 1e6:,.0f} MB",
                    f"{show_ratio(slower)}, {show_ratio(fuller)}",
                    f"{10**power}×, 10×",
                    verdict(slower <= _ALLOWANCE * 10**power and fuller <= _ALLOWANCE * 10),
                )


def _cost(call: Call) -> tuple[float, int]:
    """The first run compiles, and tracing slows the last."""
    seconds = min(timed_once(call).seconds for _ in range(2))
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def _plain(function: Callable[..., Any], **options: Any) -> Callable[[Size, Path], Call]:
    return lambda size, _: partial(function, tables.noise(*size[:2]), "class", **options)


def _followed(function: Callable[..., Any], **options: Any) -> Callable[[Size, Path], Call]:
    return lambda size, _: partial(function, _study(size), "class", **_SURVIVAL, **options)


def _validating(size: Size, _: Path) -> Call:
    study = _study(size)
    fitted = signature.fit(study.head(120), "class", study.columns[:100], **_SURVIVAL, seed=1)
    return lambda: fitted.validate(study, **_SURVIVAL).record


def _reading(size: Size, folder: Path) -> Call:
    paths = [folder / f"cohort{site}.csv" for site in range(size.cohorts)]
    for path, part in zip(paths, _study(size).partition_by("site"), strict=True):
        part.write_csv(path)
    return partial(read_table, paths)


def _study(size: Size) -> pl.DataFrame:
    """Survival in cohorts that each have so many samples."""
    table = tables.with_amounts(
        tables.planted(tables.noise(size.samples * size.cohorts, size.genes))
    )
    row, age = pl.row_index(), np.random.default_rng(2).uniform(20, 80, table.height)
    return table.with_columns(dead=row % 5 > 0, age=age, site=row // 2 % size.cohorts)


def _shown(size: Size) -> str:
    return f"{size.cohorts} × " * (size.cohorts > 1) + f"{size.samples:,} × {size.genes:,}"
