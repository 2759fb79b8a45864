"""Live comparisons on a user's table, cut down where R cannot cope with all of it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np
import polars as pl

from parity import comparisons
from parity.comparisons import TARGET
from polars_tsp.data.columns import choose_features, require_features
from polars_tsp.data.options import Task
from polars_tsp.information import Method
from polars_tsp.relief import ESTIMATORS
from polars_tsp.relief.estimators import estimator_for, estimator_named
from polars_tsp.study.outcomes.reading import read_target

_SEED = 874
_K = 10
_NPERM = 10
_MOST_CELLS = 5_000_000
_PAIR_SHAPE = (1_000, 150)
_RELIEF_SHAPE = (300, 30)

_PRAZNIK = (("praznik", None),)
_TSP_TRANSFORM = (("praznik", "tspTransform"),)
_CORELEARN = (("CORElearn", None),)
_PERMUTE_RELIEF = (*_CORELEARN, ("AppliedPredictiveModeling", None))


@dataclass(frozen=True)
class Comparison:
    """One row of the parity table, yet to be run."""

    function: str
    needs: tuple[tuple[str, str | None], ...]
    """R packages, each with a function that not every version has. The last is the one shown."""
    part: pl.DataFrame
    cases: list[Callable[[pl.DataFrame], list[float]]]
    least_features: int = 1


def prepare(frame: pl.DataFrame, target: str, task: Task | None) -> pl.DataFrame:
    """The features, under names that any R function takes, and the target, where there is one."""
    outcome = read_target(frame, target, task)
    features = choose_features(frame, None, reserved=[target], categories=True)
    require_features(features, 1, frame.height)
    y = pl.Series(outcome.values[outcome.present])
    if outcome.task == "classification":
        y = pl.Series(outcome.classes).gather(y)
    x = frame[features.names].filter(outcome.present)
    return pl.DataFrame({f"g{i}": column for i, column in enumerate(x)} | {TARGET: y})


def plan(table: pl.DataFrame) -> Iterator[Comparison]:
    """Each function on as much of the table as both sides take, and R finishes in seconds."""
    regression = table[TARGET].dtype.is_float()
    finite = _where(table, lambda c: not (c.dtype.is_float() and c.is_infinite().any()))
    complete = _where(finite, lambda column: not comparisons.has_gaps(column.to_frame()))
    yield from _information(complete if regression else finite, complete)
    yield from _relief(
        _cut(finite, *_RELIEF_SHAPE), "regression" if regression else "classification"
    )
    numbers = _cut(_where(table, lambda column: column.dtype.is_numeric()), *_PAIR_SHAPE)
    yield Comparison("tspTransform", _TSP_TRANSFORM, numbers, [_all_pairs, _sampled_pairs], 2)
    yield from _pairs(_where(complete, lambda column: column.dtype.is_numeric()), regression)


def _information(scorable: pl.DataFrame, complete: pl.DataFrame) -> Iterator[Comparison]:
    shape = complete.height, _MOST_CELLS // complete.height
    yield Comparison("miScores", _PRAZNIK, _cut(scorable, *shape), [comparisons.mi_scores])
    part = _cut(complete, *shape)
    for method in get_args(Method):
        case = partial(comparisons.selection, method=method, k=min(_K, part.width - 1))
        yield Comparison(method, _PRAZNIK, part, [case])


def _relief(part: pl.DataFrame, task: Task) -> Iterator[Comparison]:
    score = partial(comparisons.relief_scores, seed=_SEED)
    estimators = [name for name in ESTIMATORS if estimator_named(name).task == task]
    if task == "classification":  # A class of one row crashes R.
        part = part.filter(pl.len().over(TARGET) > 1)
    yield Comparison(
        "attrEval", _CORELEARN, part, [partial(score, estimator=e) for e in estimators]
    )
    permute = partial(score, estimator=estimator_for(None, task).name, nperm=_NPERM)
    yield Comparison("permuteRelief", _PERMUTE_RELIEF, part, [permute])


def _pairs(numbers: pl.DataFrame, regression: bool) -> Iterator[Comparison]:
    part = _where(_cut(numbers, *_PAIR_SHAPE), lambda column: column.n_unique() > 1)
    k = min(_K, math.comb(part.width - 1, 2))
    ranking = partial(comparisons.pair_ranking, k=k)
    yield Comparison("MIM(tspTransform)", _TSP_TRANSFORM, part, [ranking], 2)
    estimator = estimator_for(None, "regression" if regression else "classification").name
    chain = partial(comparisons.chain, k=k, estimator=estimator, seed=_SEED, nperm=_NPERM)
    yield Comparison("chain", (*_TSP_TRANSFORM, *_PERMUTE_RELIEF), part, [chain], 2)


def _all_pairs(part: pl.DataFrame) -> list[float]:
    return comparisons.tsp_transform(part.drop(TARGET))


def _sampled_pairs(part: pl.DataFrame) -> list[float]:
    return comparisons.tsp_transform(part.drop(TARGET), seed=_SEED, sample=part.width - 2)


def _where(table: pl.DataFrame, keep: Callable[[pl.Series], bool]) -> pl.DataFrame:
    return table[[column.name for column in table if column.name == TARGET or keep(column)]]


def _cut(table: pl.DataFrame, most_rows: int, most_features: int) -> pl.DataFrame:
    """Rows and features drawn with a fixed seed, in the table's order."""
    rng = np.random.default_rng(_SEED)
    rows = np.sort(rng.permutation(table.height)[:most_rows])
    features = np.sort(rng.permutation(table.width - 1)[:most_features])
    return table[[*(table.to_series(int(i)).name for i in features), TARGET]][rows]
