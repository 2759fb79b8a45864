"""Two questions about a pair: whether it takes both genes, and whether one stratum carries it."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals, Strata, sum_by
from polars_tsp.stats.metrics import Z_95
from polars_tsp.stats.projection import Projection
from polars_tsp.stats.ranks import fractional_ranks

_TINY = 1e-12


def both_genes_p(
    a: Reals, b: Reals, residuals: Reals, projection: Projection, units: Strata
) -> Reals:
    """For pairs × rows of each gene: regress the residuals on the normal scores of both.

    Gives the larger of the slopes' two-sided p-values, or 1 unless their signs are opposite.
    """
    from scipy.special import ndtri, stdtr

    missing = np.isnan(a + b)
    genes = [ndtri(fractional_ranks(np.where(missing, np.nan, gene))) for gene in (a, b)]
    left = projection.apply(np.array([*genes, np.where(missing, np.nan, residuals)]))
    left /= np.sqrt(np.maximum(projection.squares(left), _TINY))[..., None]
    ab, ay, by = (
        (left[i] * left[j] * projection.weights).sum(1) for i, j in ((0, 1), (0, 2), (1, 2))
    )
    unexplained = np.maximum(1 - ab**2 - ay**2 - by**2 + 2 * ab * ay * by, _TINY)
    slopes = np.array([ay - ab * by, by - ab * ay])
    used = np.count_nonzero(sum_by(1.0 * ~missing, units), axis=1)
    freedom = used - projection.strata.max() - 1 - len(projection.basis) - 2
    weaker = np.abs(slopes).min(axis=0) * np.sqrt(np.maximum(freedom, 0) / unexplained)
    opposite = (slopes[0] * slopes[1] < 0) & (freedom > 0)
    return np.where(opposite, 2 * stdtr(np.maximum(freedom, 1), -weaker), 1.0)


def carrying_stratum(
    sides: Reals, residuals: Reals, projection: Projection, units: Strata, strata: Strata
) -> NDArray[np.intp]:
    """For each pair, the one of `strata` without which it has p > 0.05, or −1.

    The test is Cochran, Mantel and Haenszel's, on the residuals, with a unit as one sample.
    """
    first_rows = np.unique(units, return_index=True)[1]
    cells = np.unique(projection.strata[first_rows], return_inverse=True)[1].astype(np.int32)
    pairs = sum_by(projection.apply(sides) * projection.weights, units)
    outcomes = sum_by(residuals, units) / np.bincount(units)
    spreads = sum_by(outcomes**2, cells) / np.maximum(np.bincount(cells) - 1, 1)
    members = 1.0 * (strata[first_rows, None] == np.arange(strata.max() + 1))
    sums, variances = np.einsum(
        "kpu,us->kps", [pairs * outcomes, pairs**2 * spreads[cells]], members
    )
    total, variance = sums.sum(axis=1, keepdims=True), variances.sum(axis=1, keepdims=True)
    needed = (total - sums) * np.sign(total) <= Z_95 * np.sqrt(np.abs(variance - variances)) + _TINY
    carried = (needed.sum(axis=1) == 1) & (total**2 > Z_95**2 * variance)[:, 0]
    return np.where(carried, needed.argmax(axis=1), -1)
