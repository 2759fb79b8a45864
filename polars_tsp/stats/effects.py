"""What a ≥ b means for the outcome: odds ratios, hazard ratios and differences.

Each takes pairs × rows of 1, 0 and NaN, and gives pairs × 3: the effect and its 95% interval, or
NaN where the design determines the pair. Ratios stay finite where a split is perfect.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Mask, Reals, Strata, codes_of, sum_by
from polars_tsp.stats.conditional import fit_conditional, profile_interval
from polars_tsp.stats.cox import cox_score_residuals, fit_cox
from polars_tsp.stats.metrics import Z_95
from polars_tsp.stats.projection import NOTHING_LEFT, Projection

_EXACT_FIT = 1e-12
_UNBOUNDED = 10.0  # A log ratio past this comes of a perfect split.
_PERFECT_SPLIT_RIDGE = 0.25
_LARGEST_MATCHED_SET = 6
_LEAST_SHARE = 1 / 4  # Of the variance that independent rows would give.

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Adjustment:
    """What an effect allows for."""

    projection: Projection
    clusters: Strata | None = None
    """Each row's group, where several rows share one outcome. The variance is then a sandwich."""

    @property
    def is_matched(self) -> bool:
        sizes = np.bincount(self.projection.strata)
        return len(sizes) > 1 and bool(np.median(sizes) <= _LARGEST_MATCHED_SET)

    def take(self, rows: Rows) -> Self:
        whole = self.projection
        own = Projection.of(codes_of(whole.strata[rows]), whole.weights[rows], whole.basis.T[rows])
        return type(self)(own, None if self.clusters is None else codes_of(self.clusters[rows]))

    def reach(self, variance: Reals, influence: Callable[[], Reals], *, fitted: int = 0) -> Reals:
        """Half an interval, from a model's variance or, given clusters, the rows' influence."""
        if self.clusters is None:
            return np.asarray(Z_95 * np.sqrt(variance))
        count = int(self.clusters.max()) + 1
        freedom = count - 1 - max(fitted, 1)
        squares = (sum_by(influence(), self.clusters) ** 2).sum(axis=-1)
        # Few clusters can happen to agree, which would leave an interval of no width.
        squares = np.maximum(squares, _LEAST_SHARE * variance * self.projection.weights.mean())
        return np.asarray(_t_95(freedom) * np.sqrt(squares * count / max(freedom, 1)))


def odds_ratios(cases: Mask, sides: Reals, adjustment: Adjustment) -> Reals:
    """Mantel and Haenszel's or, with matched sets or covariates, a logistic model's."""
    if not (len(adjustment.projection.basis) or adjustment.is_matched):
        return _mantel_haenszel(cases, sides, adjustment)

    def estimate(x: Reals, rows: Rows, own: Adjustment) -> Reals:
        data = x, cases[rows], own.projection.weights, own.projection.strata
        fit = fit_conditional(*data)
        if _is_unbounded(fit.slopes, fit.information):
            return np.exp(profile_interval(*data, prior=1.0))
        return _ratio(fit.slopes[0], fit.information, lambda: fit.scores, own)

    return _each_pair(estimate, sides, adjustment)


def hazard_ratios(times: Reals, events: Mask, sides: Reals, adjustment: Adjustment) -> Reals:
    def estimate(x: Reals, rows: Rows, own: Adjustment) -> Reals:
        if not events[rows].any():
            return np.full(3, np.nan)
        weights = own.projection.weights
        data = x, times[rows], events[rows], weights, own.projection.strata
        fit = fit_cox(*data)
        if _is_unbounded(fit.slopes, fit.information):
            fit, own = fit_cox(*data, _PERFECT_SPLIT_RIDGE), Adjustment(own.projection)

        def scores() -> Reals:
            return cox_score_residuals(*data, fit.slopes) * weights

        return _ratio(fit.slopes[0], fit.information, scores, own)

    return _each_pair(estimate, sides, adjustment)


def differences(amounts: Reals, sides: Reals, adjustment: Adjustment) -> Reals:
    def estimate(x: Reals, rows: Rows, own: Adjustment) -> Reals:
        projection = own.projection
        side, y = projection.apply(np.array([x[0], amounts[rows]]))
        pulls = side * projection.weights / projection.squares(side)
        errors = y - (slope := np.sum(pulls * y)) * side
        freedom = len(rows) - int(projection.strata.max()) - 1 - len(x)
        if np.allclose(y, slope * side, rtol=0, atol=_EXACT_FIT * np.abs(amounts).max()):
            return np.array([slope, np.nan, np.nan])
        variance = np.sum(pulls**2) * np.sum(errors**2) / max(freedom, 1)
        widened = variance * (_t_95(freedom) / Z_95) ** 2
        return _interval(slope, own.reach(widened, lambda: pulls * errors, fitted=len(x)))

    return _each_pair(estimate, sides, adjustment)


def _each_pair(
    estimate: Callable[[Reals, Rows, Adjustment], Reals], sides: Reals, adjustment: Adjustment
) -> Reals:
    """`estimate` gets a pair above the covariates, in the rows that have both its values."""
    found = np.full((len(sides), 3), np.nan)
    for pair, side in enumerate(sides):
        if not len(rows := np.flatnonzero(~np.isnan(side))):
            continue
        own = adjustment if len(rows) == len(side) else adjustment.take(rows)
        if own.projection.squares(own.projection.apply(side[rows])) >= NOTHING_LEFT:
            found[pair] = estimate(np.vstack([side[rows], own.projection.predictors]), rows, own)
    return found


def _is_unbounded(slopes: Reals, information: Reals) -> bool:
    """Where the covariates split the outcome perfectly, the pair's slope can be anything."""
    return bool(max(abs(slopes[0]), np.linalg.inv(information)[0, 0] ** 0.5) >= _UNBOUNDED)


def _ratio(slope: float, information: Reals, scores: Callable[[], Reals], own: Adjustment) -> Reals:
    row, fitted = np.linalg.inv(information)[0], 1 + len(own.projection.basis)
    reach = own.reach(row[0], lambda: np.einsum("p,pn->n", row, scores()), fitted=fitted)
    return np.exp(_interval(slope, reach))


def _mantel_haenszel(cases: Mask, sides: Reals, adjustment: Adjustment) -> Reals:
    """With the variance of Robins, Breslow and Greenland.

    Where it would be 0 or infinite, half a sample joins each cell, shared among the strata.
    """
    weights, strata = adjustment.projection.weights, adjustment.projection.strata
    cells = np.array([(sides == side) & rows for side in (1, 0) for rows in (cases, ~cases)])
    counts = sum_by(cells * weights, strata)
    agree, differ = counts[0] * counts[3], counts[1] * counts[2]
    telling, perfect = agree + differ > 0, (agree.sum(axis=1) * differ.sum(axis=1) == 0)[:, None]
    counts += perfect * telling / (2 * np.maximum(telling.sum(axis=1, keepdims=True), 1))
    sizes = np.maximum(counts.sum(axis=0), 1e-9)
    agree, differ = counts[0] * counts[3] / sizes, counts[1] * counts[2] / sizes
    with np.errstate(invalid="ignore", divide="ignore"):
        above, below = agree.sum(axis=1, keepdims=True), differ.sum(axis=1, keepdims=True)
        spread = ((counts[0] + counts[3]) / above + (counts[1] + counts[2]) / below) / sizes
        variance = (spread * (agree / above + differ / below)).sum(axis=1) / 2
        own = counts[::-1] / np.array([above, -below, -below, above])
        slopes = (own - agree / above + differ / below) / sizes
        reach = adjustment.reach(variance, lambda: (cells * slopes[..., strata]).sum(0) * weights)
        reach = np.where(perfect[:, 0], Z_95 * np.sqrt(variance), reach)
        return np.exp(_interval(np.log(above / below)[:, 0], reach))


def _interval(value: Reals | float, reach: Reals) -> Reals:
    return np.stack([np.asarray(value), value - reach, value + reach], axis=-1)


def _t_95(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975)) if freedom > 0 else np.nan
