"""How much the target differs between a ≥ b and a < b, once the design is allowed for."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import NO_RIDGE, Reals, Strata, codes_of, sum_by
from polars_tsp.stats.cox import fit_cox
from polars_tsp.stats.logistic import fit_logistic
from polars_tsp.stats.projection import Projection
from polars_tsp.study.null_model import NullModel

EFFECT_KINDS = {
    "classification": "odds ratio",
    "regression": "difference",
    "survival": "hazard ratio",
}

_UNBOUNDED = 10.0  # A log ratio past this comes of a perfect split.
_PERFECT_SPLIT_RIDGE = 0.25


def effects(model: NullModel, sides: Reals, marked: NDArray[np.bool_]) -> Reals:
    """For pairs × rows of 1, 0 and NaN. For classes, `marked` tells whose odds are meant."""
    projection = model.projection
    if model.target.task == "classification" and not len(projection.basis):
        return _mantel_haenszel(sides, marked, projection)
    return np.array([_effect(model, *each) for each in zip(sides, marked, strict=True)], np.float64)


def _mantel_haenszel(sides: Reals, marked: NDArray[np.bool_], projection: Projection) -> Reals:
    """Where it would be 0 or infinite, half a sample joins each cell, shared among the strata."""
    cells = np.array([(sides == side) & rows for side in (1, 0) for rows in (marked, ~marked)])
    counts = sum_by(cells * projection.weights, projection.strata)

    def products(counts: Reals) -> tuple[Reals, Reals]:
        sizes = np.maximum(counts.sum(axis=0), 1e-9)
        return counts[0] * counts[3] / sizes, counts[1] * counts[2] / sizes

    agree, differ = products(counts)
    telling, perfect = agree + differ > 0, (agree.sum(axis=1) * differ.sum(axis=1) == 0)[:, None]
    halves = perfect * telling / (2 * np.maximum(telling.sum(axis=1, keepdims=True), 1))
    agree, differ = products(counts + halves)
    with np.errstate(invalid="ignore"):
        return np.asarray(agree.sum(axis=1) / differ.sum(axis=1))


def _effect(model: NullModel, side: Reals, marked: NDArray[np.bool_]) -> float:
    rows, target = ~np.isnan(side), model.target
    weights, strata = model.projection.weights[rows], codes_of(model.projection.strata[rows])
    projection = Projection.of(strata, weights, model.predictors.T[rows])
    left = projection.apply(side[rows])
    if (squares := projection.squares(left)) < 1e-7:
        return np.nan
    if target.task == "regression":
        return float(np.sum(weights * left * target.values[rows]) / squares)
    x = np.vstack([side[rows], projection.basis * np.sqrt(weights.sum())])
    slope = _slope_by_ridge(model, x, rows, marked, weights, strata)
    free = slope(NO_RIDGE)
    return float(np.exp(free if abs(free) < _UNBOUNDED else slope(_PERFECT_SPLIT_RIDGE)))


def _slope_by_ridge(
    model: NullModel,
    x: Reals,
    rows: NDArray[np.bool_],
    marked: NDArray[np.bool_],
    weights: Reals,
    strata: Strata,
) -> Callable[[float], float]:
    if (events := model.target.events) is not None:
        times = model.target.values[rows]
        return lambda ridge: fit_cox(x, times, events[rows], weights, strata, ridge).slopes[0]
    outcomes = np.array([[marked[rows], ~marked[rows]]])
    return lambda ridge: fit_logistic(x, outcomes, weights, strata, ridge)[1][0, 0, 0]
