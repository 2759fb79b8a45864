"""Our calls beside the same calls in a live R. Each function returns the absolute differences.

The tables hold features and the column `TARGET`, which is an Enum or text for classes, and Float64
for regression.
"""

# mypy: allow-untyped-calls

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from parity import corelearn_cases, live, r
from polars_tsp import TspWarning, information
from polars_tsp._kernels.information import MOST_BINS
from polars_tsp.data.options import Task
from polars_tsp.information import MatrixName, Method, ScoreName, matrix, scores, select
from polars_tsp.information.measures import MATRICES, SCORES, Measure
from polars_tsp.pairs import kendall, kendall_inverse, transform
from polars_tsp.screening import rank, screen

TARGET = "outcome"

_ROUNDING = 1e-12
_STOP_AT_ZERO = ("MIM", "CMIM", "JMIM", "NJMIM", "CMI")

_TRANSFORM = """function(x, seed, scaled, ...) {
    if (scaled) x[] <- as.data.frame(scale(x))
    set.seed(seed)
    praznik::tspTransform(x, ...)
}"""
_CELLS = "function(x) replace(as.integer(unlist(x, use.names = FALSE)), is.na(x), -1L)"
_SCORES_WITH_GAPS = """function(x, y) vapply(x, function(column) {
    known <- !is.na(column)
    if (any(known)) praznik::miScores(column[known], y[known]) * mean(known) else 0
}, 0)"""


def tsp_transform(features: pl.DataFrame, *, seed: int = 1, **options: Any) -> list[float]:
    """0 for each of the eager and the lazy form if all names and cells are R's; else infinite."""
    in_r = {name.replace("_", "."): value for name, value in options.items() if name != "scale"}
    theirs = r.run(_TRANSFORM, features, seed, options.get("scale", False), **in_r)
    expected = list(theirs.names), list(r.run(_CELLS, theirs))
    eager = transform(features, seed=seed, **options)
    lazy = transform(features.lazy(), seed=seed, **options).collect()
    return [0.0 if (ours.columns, _cells(ours)) == expected else math.inf for ours in (eager, lazy)]


def mi_scores(table: pl.DataFrame) -> list[float]:
    """praznik refuses missing values, so there it scores the complete rows, times their share."""
    x, y = _for_praznik(table), table[TARGET]
    theirs = r.run(_SCORES_WITH_GAPS if has_gaps(x) else "praznik::miScores", x, y)
    with _no_warnings():
        ours = scores(table, TARGET, x.columns, task=_task(table))
    return live.differences(dict(ours.rows()), r.named(theirs))


def other_scores(table: pl.DataFrame, measure: ScoreName, given: list[str]) -> list[float]:
    x, in_r = _for_praznik(table), _variables(table, SCORES[measure], given)
    theirs = r.run(f"function(...) as.vector(t(praznik::{measure}Scores(...)))", x, **in_r)
    with _no_warnings():
        ours = scores(table, TARGET, x.columns, measure=measure, **_ours(table, in_r, given))
    return _in_order(ours.drop("feature"), theirs)


def score_matrix(
    table: pl.DataFrame, measure: MatrixName, given: list[str], zero_diagonal: bool
) -> list[float]:
    x, in_r = _for_praznik(table), _variables(table, MATRICES[measure], given)
    in_r |= {} if measure == "icmi" else {"zeroDiag": zero_diagonal}
    theirs = r.run(f"function(...) as.vector(praznik::{measure}Matrix(...))", x, **in_r)
    options = _ours(table, in_r, given) | {"measure": measure, "zero_diagonal": zero_diagonal}
    with _no_warnings():
        ours = matrix(table, TARGET, x.columns, **options)
    return _in_order(ours.drop("feature"), theirs)


def triples(table: pl.DataFrame) -> list[float]:
    """`triScores` is what giving the third feature takes from the matrix."""
    x = table.drop(TARGET)
    found = r.run("function(x) lapply(praznik::triScores(x), as.numeric)", _for_praznik(table))
    names = r.run(
        "function(x) lapply(praznik::triScores(x)[1:3], as.character)", _for_praznik(table)
    )
    plain = matrix(x, features=x.columns)
    given = {name: matrix(x, features=x.columns, given=name) for name in x.columns}
    return [
        abs(plain[b][x.columns.index(a)] - given[c][b][x.columns.index(a)] - value)
        for a, b, c, value in zip(*names, found.rx2("MI"), strict=True)
    ]


def binning(table: pl.DataFrame) -> list[float]:
    """`joinf` of one column shows its categories, under numbers of its own."""
    x = _for_praznik(table)
    theirs = (list(r.run("praznik::joinf", column)) for column in x)
    return [
        0.0 if len({*zip(a, b, strict=True)}) == len({*a}) == len({*b}) else math.inf
        for a, b in zip(information.bin(table)[x.columns], theirs, strict=True)
    ]


def kendall_transform(features: pl.DataFrame) -> list[float]:
    cells = "function(x) as.numeric(unlist(lapply(praznik::kTransform(x), as.integer))) - 1"
    return _in_order(kendall(features).select(pl.all().to_physical()), r.run(cells, features))


def kendall_ranks(relations: pl.DataFrame) -> list[float]:
    theirs = r.run("function(x) unlist(lapply(x, praznik::kInverse))", relations)
    return _in_order(kendall_inverse(relations), theirs)


def selection(table: pl.DataFrame, method: Method, k: int, **options: bool) -> list[float]:
    """R lets rounding settle ties. Its picks go first here, so that our rule settles them alike."""
    x = _for_praznik(table)
    picked = r.run(f"praznik::{method}", x, table[TARGET], k=k, threads=1, **options)
    stops = method in _STOP_AT_ZERO or options.get("positive", False)
    theirs: dict[str, float] = {}
    for name, score in r.named(picked.rx2("score")).items():
        if score <= _ROUNDING and (stops or not theirs):
            break
        theirs[name] = score
    order = list(dict.fromkeys([*theirs, *x.columns]))
    with _no_warnings():
        ours = select(
            table, TARGET, order, k=k, method=method, task=_task(table), positive=bool(options)
        )
    return live.differences(dict(ours.rows()), theirs)


def pair_ranking(table: pl.DataFrame, k: int, *, scale: bool = False) -> list[float]:
    """`rank` against MIM(tspTransform(x))."""
    x = table.drop(TARGET)
    with _no_warnings():
        ours = rank(table, TARGET, x.columns, k=k, scale=scale, task=_task(table), bins="praznik")
    pairs = r.run(_TRANSFORM, x, 1, scale)
    return _best_pairs(dict(ours["pair", "mi"].rows()), pairs, table[TARGET], k)


def relief_scores(
    table: pl.DataFrame, estimator: str, seed: int, nperm: int | None = None
) -> list[float]:
    """`attrEval`, or, with `nperm`, `permuteRelief`."""
    call: tuple[Any, ...] = (table, TARGET, estimator, {}, seed, nperm)
    return list(
        corelearn_cases.compare(corelearn_cases.run(*call), corelearn_cases.run_in_r(*call))
    )


def chain(table: pl.DataFrame, k: int, estimator: str, seed: int, nperm: int) -> list[float]:
    """tspTransform, MIM and permuteRelief, against our three steps and, for classes, `screen`."""
    x, y, task = table.drop(TARGET), table[TARGET], _task(table)
    with _no_warnings():
        built = transform(table, keep=TARGET)
        picks = dict(select(built, TARGET, k=k, task=task).rows())
    pairs = r.run(_TRANSFORM, x, 1, False)
    gaps = _best_pairs(picks, pairs, y, k)
    if not picks:
        return gaps
    chosen = pl.DataFrame({pair: list(pairs.rx2(pair)) for pair in picks}).with_columns(y)
    theirs = corelearn_cases.run_in_r(chosen, TARGET, estimator, {}, seed, nperm)
    ours = corelearn_cases.run(built[[*picks, TARGET]], TARGET, estimator, {}, seed, nperm)
    gaps += corelearn_cases.compare(ours, theirs)
    if task == "regression":  # `screen` bins the target in its own way.
        return gaps
    options: dict[str, Any] = {"k": k, "estimator": estimator, "seed": seed, "nperm": nperm}
    options |= {"disjoint": False, "both_orders": False, "tie_break": "order"}
    with _no_warnings():
        found = screen(table, TARGET, x.columns, **options)
    return [
        *gaps,
        *live.differences(dict(found.summary["pair", "mi"].rows()), picks),
        *live.differences(dict(found.summary["pair", "relief"].rows()), theirs["observed"]),
    ]


def has_gaps(table: pl.DataFrame) -> bool:
    return any(c.has_nulls() or (c.dtype.is_float() and c.is_nan().any()) for c in table)


def _best_pairs(ours: dict[str, float], pairs: Any, y: pl.Series, k: int) -> list[float]:
    """Ties may fall either way, so compare the k best scores, and R's score of each pick."""
    best = r.run("praznik::MIM", pairs, y, k=k).rx2("score")
    best = [score for score in best if score > _ROUNDING]
    if len(best) != len(ours):
        return [math.inf]
    every = r.named(r.run("praznik::miScores", pairs, y))
    return [
        *map(live.difference, ours.values(), best),
        *(live.difference(score, every[pair]) for pair, score in ours.items()),
    ]


def _variables(table: pl.DataFrame, measure: Measure, given: list[str]) -> dict[str, Any]:
    """Y and Z, where praznik's function takes them."""
    variables = {"Y": table[TARGET], "Z": r.run("praznik::joinf", _for_praznik(table)[given])}
    return {name: value for name, value in variables.items() if measure.uses(name)}


def _ours(table: pl.DataFrame, in_r: dict[str, Any], given: list[str]) -> dict[str, Any]:
    return {"given": given if "Z" in in_r else None, "task": _task(table)}


def _in_order(ours: pl.DataFrame, theirs: Any) -> list[float]:
    """Against R's numbers, column after column."""
    cells = [cell for column in ours for cell in column]
    return list(map(live.difference, cells, theirs)) if len(cells) == len(theirs) else [math.inf]


def _for_praznik(table: pl.DataFrame) -> pl.DataFrame:
    """The features, with integers that we bin as reals, so that praznik bins them too."""
    integers = [column for column in table.drop(TARGET) if column.dtype.is_integer()]
    binned = [column for column in integers if column.drop_nulls().n_unique() > MOST_BINS]
    return table.drop(TARGET).with_columns(column.cast(pl.Float64) for column in binned)


def _cells(pairs: pl.DataFrame) -> list[int]:
    return pl.concat(pairs.get_columns()).cast(pl.Int8).fill_null(-1).to_list()


def _task(table: pl.DataFrame) -> Task:
    return "regression" if table[TARGET].dtype.is_float() else "classification"


@contextmanager
def _no_warnings() -> Iterator[None]:
    """Small classes, and the like, are there on purpose."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TspWarning)
        yield
