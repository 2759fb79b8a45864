"""The target as strata and covariates alone explain it, and what is left for pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import spans
from polars_tsp.stats.arrays import NO_RIDGE, Reals, Strata, codes_of, sum_by, varies_within
from polars_tsp.stats.cox import fit_cox, normal_residuals
from polars_tsp.stats.logistic import fit_logistic
from polars_tsp.stats.projection import Projection
from polars_tsp.study.design import Design
from polars_tsp.study.target import Target

LITTLE_LEFT = 0.02
"""A sum of squared residuals that is no more than what a perfect fit leaves."""

_SEPARATION_RIDGE = 1.0
_RARE_SIZE, _RARE_SHARE = 15, 1 / 4  # Of the largest class.
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class NullModel:
    target: Target
    projection: Projection
    """A group in which the target varies is a stratum of its own here."""
    units: Strata
    """What is permuted whole: a group with one value of the target, or else a row."""

    @classmethod
    def of(cls, target: Target, design: Design) -> Self:
        varies = varies_within(design.groups, target.outcomes())
        strata = codes_of(design.strata, np.where(varies, design.groups, -1))
        units = codes_of(design.groups, np.where(varies, np.arange(len(varies)), -1))
        return cls(target, Projection.of(strata, design.weights, design.covariates), units)

    @property
    def predictors(self) -> Reals:
        """The covariates with a variance of 1."""
        return np.asarray(self.projection.basis * np.sqrt(self.projection.weights.sum()))

    @cached_property
    def fit(self) -> tuple[Reals, Reals]:
        """Under the real labels: components × rows of residuals, and of what makes rows alike."""
        target, projection = self.target, self.projection
        if target.task == "classification":
            residuals, fitted = self._class_residuals(self._real, NO_RIDGE)
            return residuals[0], fitted[0]
        if target.events is None:
            scores = _normal_scores(target.values, projection.weights)
            return projection.apply(scores[None]), np.empty((0, len(scores)))
        x = self.predictors
        cox = fit_cox(x, target.values, target.events, projection.weights, projection.strata)
        residuals = projection.apply(normal_residuals(target.events, cox.expected)[None])
        return residuals, np.einsum("p,pn->n", cox.slopes, x)[None]

    @cached_property
    def mixing(self) -> Reals:
        """What whitens the residuals where that is the same under every labeling; else identity."""
        residuals = self.fit[0]
        plain = self.target.task == "classification" and not len(self.projection.basis)
        return self._whitening(residuals[None])[0][0] if plain else np.eye(len(residuals))

    @cached_property
    def padding(self) -> Reals:
        """What more samples of the rare classes, of three or more, would add to the covariance.

        Otherwise a pair that isolates a rare class scores χ² = n. Some pair does so by chance under
        every permutation, and nothing else could hold up.
        """
        if self.target.task != "classification":
            return np.zeros((1, 1))
        sizes = np.bincount(self.target.outcomes(), self.projection.weights)
        least = min(_RARE_SIZE, _RARE_SHARE * sizes.max()) if len(sizes) > 2 else 0
        residuals = (np.eye(len(sizes)) - sizes / sizes.sum())[:, :-1]
        return np.asarray(residuals.T * np.maximum(least - sizes, 0) @ residuals)

    def residuals(self, orders: NDArray[np.int32]) -> Reals:
        """Labelings × components × rows, whitened. Row i takes the target of `orders[i]`."""
        if self.target.task == "classification":
            left = self._class_residuals(orders, NO_RIDGE)[0]
            if len(self.projection.basis) and (separated := ~self._whitening(left)[1]).any():
                left[separated] = self._class_residuals(orders[separated], _SEPARATION_RIDGE)[0]
        else:
            real = self.fit[0][0]
            shared = (sum_by(real, self.units) / np.bincount(self.units))[self.units]
            left = self.projection.apply(real - shared + shared[orders])[:, None]
        return np.asarray(np.einsum("lcd,ldn->lcn", self._whitening(left)[0], left))

    def scores(self, columns: Reals) -> Reals:
        """The adjusted score of each of rows × columns, in which NaN is missing."""
        residuals, scores = self.residuals(self._real)[0] * self.projection.weights, [np.empty(0)]
        for start, stop in spans(columns.shape[1], _CELLS_AT_ONCE // len(columns)):
            left = self.projection.apply(np.ascontiguousarray(columns[:, start:stop].T))
            along = (np.einsum("mn,cn->mc", left, residuals) ** 2).sum(axis=1)
            squares = self.projection.squares(left)
            scores.append(along / np.where(squares > 1e-7, 2 * squares, np.inf))
        return np.concatenate(scores)

    @property
    def _real(self) -> NDArray[np.int32]:
        return np.arange(len(self.units), dtype=np.int32)[None]

    def _class_residuals(self, orders: NDArray[np.int32], ridge: float) -> tuple[Reals, Reals]:
        """Of all classes but the last, with the probabilities. Each labeling is refitted."""
        projection, classes = self.projection, np.unique(self.target.values)
        residuals, fitted = [], []
        for start, stop in spans(
            len(orders), _CELLS_AT_ONCE // (orders.shape[1] * len(classes) ** 2)
        ):
            outcomes = self.target.values[orders[start:stop]][:, None] == classes[:, None]
            x, weights = self.predictors, projection.weights
            fitted.append(fit_logistic(x, outcomes, weights, projection.strata, ridge)[0])
            residuals.append(projection.apply((outcomes - fitted[-1])[:, :-1]))
        return np.concatenate(residuals), np.concatenate(fitted)

    def _whitening(self, residuals: Reals) -> tuple[Reals, NDArray[np.bool_]]:
        """For each labeling, the matrix, and whether all its components have something left."""
        products = np.einsum("lcn,ldn->lcd", residuals * self.projection.weights, residuals)
        squares, axes = np.linalg.eigh(products + self.padding)
        scales = np.where(squares > LITTLE_LEFT, squares, np.inf) ** -0.5
        left = np.linalg.eigvalsh(products)[:, 0] > LITTLE_LEFT
        return np.einsum("lci,li,ldi->lcd", axes, scales, axes), left


def _normal_scores(values: Reals, weights: Reals) -> Reals:
    """Φ⁻¹((rank − ½) / n), with ties averaged and rows weighted."""
    from scipy.special import ndtri

    which = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(which, weights) / weights.sum()
    return np.asarray(ndtri(shares.cumsum() - shares / 2)[which])
