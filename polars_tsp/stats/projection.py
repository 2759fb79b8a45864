"""What is left of a column once strata and covariates are regressed out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from polars_tsp.stats.arrays import Reals, Strata, sum_by

LITTLE_LEFT = 0.02
"""A sum of squared residuals that is no more than what a perfect fit leaves."""
NOTHING_LEFT = 1e-7
"""A pair with a smaller sum of squares is determined by the design."""

_ROUNDING = 1e-14
_COVARIATE_PENALTY = 0.001


@dataclass(frozen=True)
class Projection:
    """Weighted least squares on an intercept for each stratum, and on covariates."""

    strata: Strata
    weights: Reals
    basis: Reals
    """Covariates × rows: centred within strata, and orthonormal under the weights."""

    @classmethod
    def of(cls, strata: Strata, weights: Reals, covariates: Reals) -> Self:
        return cls(strata, weights, np.empty((0, len(strata)))).extended(covariates)

    def extended(self, covariates: Reals) -> Self:
        """With rows × columns more. One that the others determine is passed over."""
        projection = self
        for column in covariates.T:
            centred = (column - column.mean()) / (np.ptp(column) or 1)
            left = projection.apply(projection.apply(centred))  # Twice is enough, as once is not.
            if (squares := projection.squares(left)) > _ROUNDING * projection.squares(centred):
                basis = np.vstack([projection.basis, left / squares**0.5])
                projection = replace(self, basis=basis)
        return projection

    @property
    def predictors(self) -> Reals:
        """The covariates with a variance of 1."""
        return np.asarray(self.basis * np.sqrt(self.weights.sum()))

    def beside(self, x: Reals, penalty: float) -> Reals:
        """Predictors × rows, then the covariates on a scale at which `penalty` spares them."""
        return np.vstack([x, self.basis * (penalty / _COVARIATE_PENALTY) ** 0.5])

    def apply(self, values: Reals) -> Reals:
        """Along the last axis, which is the rows. NaN stands for the mean of its stratum."""
        known = ~np.isnan(values)
        counted = self.weights if known.all() else self.weights * known
        sums = sum_by(np.where(known, values, 0) * counted, self.strata)
        means = sums / np.maximum(sum_by(counted, self.strata), _ROUNDING)
        left = np.where(known, values - means[..., self.strata], 0)
        along = np.einsum("...n,pn->...p", left, self.basis * self.weights)
        return np.asarray(left - np.einsum("...p,pn->...n", along, self.basis))

    def squares(self, values: Reals) -> Reals:
        return np.asarray((values**2 * self.weights).sum(axis=-1))

    def products(self, values: Reals) -> Reals:
        """For labelings × components × rows, each labeling's matrix of cross products."""
        return np.asarray(np.einsum("lcn,ldn->lcd", values * self.weights, values))

    def slope(self, x: Reals, y: Reals) -> float:
        left = self.apply(x)
        return float(np.sum(left * self.weights * y) / max(float(self.squares(left)), 1e-24))


def in_row_space(x: Reals, solve: Callable[[Reals], Reals]) -> Reals:
    """Ridge weights lie in the span of the rows, so no more predictors than rows need solving."""
    axes = np.linalg.qr(x)[0]
    return np.asarray(np.einsum("gp,p->g", axes, solve(np.einsum("gp,gn->pn", axes, x))))
