"""One estimate from those of several strata, and the forest plot that shows them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.curves import Chart, Curve
from polars_tsp.stats.metrics import Z_95, Estimate

MOST_FOREST_ROWS = 30


class Pooled(NamedTuple):
    """NaN with fewer than two estimates."""

    estimate: Estimate = Estimate()
    heterogeneity: float = np.nan
    """I²: the share of the estimates' spread that chance does not explain."""


def random_effects(
    estimates: Reals | Sequence[Estimate], *, ratios: bool = False, inflation: float = 1.0
) -> Pooled:
    """DerSimonian and Laird's, from rows of value, low and high. Unknown rows are passed over.

    `ratios` are pooled as their logarithms. A standard error is taken from the longer arm of its
    interval, as the other may have been cut at a bound.
    """
    rows = np.reshape(np.asarray(estimates, dtype=np.float64), (-1, 3))
    with np.errstate(divide="ignore"):
        rows = np.log(rows) if ratios else rows
    values, lows, highs = rows[np.isfinite(rows).all(axis=1) & (rows[:, 1] < rows[:, 2])].T
    if len(values) < 2:
        return Pooled()
    weights = (Z_95 / np.maximum(values - lows, highs - values)) ** 2
    spread = float(weights @ (values - np.average(values, weights=weights)) ** 2)
    excess = max(spread - (len(values) - 1), 0.0)
    between = excess / (weights.sum() - weights @ weights / weights.sum())
    weights = 1 / (1 / weights + between)
    reach = Z_95 * (inflation / weights.sum()) ** 0.5
    ends = np.average(values, weights=weights) + np.array([0, -reach, reach])
    return Pooled(Estimate(*(np.exp(ends) if ratios else ends).tolist()), excess / (spread or 1))


def forest(
    title: str,
    subject: str,
    rows: Sequence[tuple[str, int, float, float, float]],
    reference: float,
    *,
    ratios: bool = False,
    bounds: tuple[float, float] = (-np.inf, np.inf),
    inflation: float = 1.0,
) -> Chart:
    """From each stratum's name, size, value, low and high. `reference` means no effect.

    `inflation` multiplies the variance of the summary, for rows that are not independent.
    """
    curves = [
        Curve(name, np.array(ends, dtype=np.float64), np.empty(0), np.array([1.0 * size]))
        for name, size, *ends in rows
    ]
    pooled = random_effects(
        np.array([curve.x for curve in curves]), ratios=ratios, inflation=inflation
    )
    if not np.isnan(pooled.heterogeneity):
        ends, remark = np.clip(pooled.estimate, *bounds), f"I² = {pooled.heterogeneity:.0%}"
        curves.append(Curve("Random effects", ends, np.empty(0), remark=remark))
    return Chart("forest", title, subject, tuple(curves), reference, ratios)
