"""Odds and hazard ratios that stay finite where a split is perfect."""

from collections.abc import Callable

import numpy as np

from polars_tsp.stats.arrays import NO_RIDGE, Mask, Reals, sum_by
from polars_tsp.stats.projection import Projection

_UNBOUNDED = 10.0  # A log ratio past this comes of a perfect split.
_PERFECT_SPLIT_RIDGE = 0.25


def bounded_ratio(slope: Callable[[float], float]) -> float:
    """The exponential of a slope, given as a function of the ridge. A perfect split is shrunk."""
    free = slope(NO_RIDGE)
    return float(np.exp(free if abs(free) < _UNBOUNDED else slope(_PERFECT_SPLIT_RIDGE)))


def mantel_haenszel(sides: Reals, marked: Mask, projection: Projection) -> Reals:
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
