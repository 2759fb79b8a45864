"""What is left of a column once strata and covariates have had their say."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from polars_tsp.stats.arrays import Reals, Strata, sum_by

_NOTHING_LEFT = 1e-14


@dataclass(frozen=True)
class Projection:
    """Weighted least squares on an intercept for each stratum, and on covariates."""

    strata: Strata
    weights: Reals
    basis: Reals
    """Covariates × rows: centred within strata, and orthonormal under the weights."""

    @classmethod
    def of(cls, strata: Strata, weights: Reals, covariates: Reals) -> Self:
        """`covariates` is rows × columns. One that the others determine is passed over."""
        projection = cls(strata, weights, np.empty((0, len(strata))))
        for column in covariates.T:
            centred = (column - column.mean()) / (np.ptp(column) or 1)
            left = projection.apply(projection.apply(centred))  # Twice is enough, as once is not.
            if (squares := projection.squares(left)) > _NOTHING_LEFT * projection.squares(centred):
                projection = cls(
                    strata, weights, np.vstack([projection.basis, left / squares**0.5])
                )
        return projection

    def apply(self, values: Reals) -> Reals:
        """Along the last axis, which is the rows. NaN stands for the mean of its stratum."""
        known = ~np.isnan(values)
        counted = self.weights if known.all() else self.weights * known
        sums = sum_by(np.where(known, values, 0) * counted, self.strata)
        means = sums / np.maximum(sum_by(counted, self.strata), _NOTHING_LEFT)
        left = np.where(known, values - means[..., self.strata], 0)
        along = np.einsum("...n,pn->...p", left, self.basis * self.weights)
        return np.asarray(left - np.einsum("...p,pn->...n", along, self.basis))

    def squares(self, values: Reals) -> Reals:
        return np.asarray((values**2 * self.weights).sum(axis=-1))
