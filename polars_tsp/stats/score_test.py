"""The score test: how columns go with residuals, once strata and covariates are allowed for."""

from typing import NamedTuple

import numpy as np

from polars_tsp._core.parallel import blocks_of
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.projection import NOTHING_LEFT, Projection


def partial_correlations(columns: Reals, residuals: Reals, projection: Projection) -> Reals:
    """Columns × components, from rows × columns and components × rows of unit length."""
    weighted, found = residuals * projection.weights, [np.empty((0, len(residuals)))]
    for start, stop in blocks_of(columns.shape[1], len(columns)):
        left = projection.apply(np.ascontiguousarray(columns[:, start:stop].T))
        squares = projection.squares(left)
        lengths = np.where(squares > NOTHING_LEFT, squares, np.inf) ** 0.5
        found.append(np.einsum("mn,cn->mc", left, weighted) / lengths[:, None])
    return np.concatenate(found)


class FTest(NamedTuple):
    """P-values that some variables follow some covariates."""

    best: float
    """Of the variable that follows them most, with Bonferroni's correction."""
    average: float
    """Of one variable that follows them as much as all do on average."""
    joint: float
    """Of all together, if they are uncorrelated."""


def f_test(left: Reals, added: Projection, free: int) -> FTest:
    """Of variables × rows of residuals on the covariates `added`, which leave `free` df."""
    from scipy.special import betaincc

    totals, terms = added.squares(left), len(added.basis)
    if free < 1 or not terms or not (count := int((varied := totals > NOTHING_LEFT).sum())):
        return FTest(1.0, 1.0, 1.0)
    along = np.einsum("vn,pn->vp", left[varied], added.basis * added.weights)
    shares, pooled = np.minimum((along**2).sum(axis=1) / totals[varied], 1), np.array([1, 1, count])
    tails = betaincc(pooled * terms / 2, pooled * free / 2, [shares.max(), *[shares.mean()] * 2])
    return FTest(*np.minimum(tails * [count, 1, 1], 1).tolist())
