"""The outcome as strata and covariates alone explain it, and what is left for pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals, Strata, codes_of, varies_within
from polars_tsp.stats.design import Design
from polars_tsp.stats.projection import LITTLE_LEFT, Projection
from polars_tsp.stats.score_test import partial_correlations
from polars_tsp.study.outcomes import Outcome


@dataclass(frozen=True)
class NullModel:
    outcome: Outcome
    projection: Projection
    """A group in which the outcome varies is a stratum of its own here."""
    units: Strata
    """What is permuted whole: a group with one value of the outcome, replicates, or else a row."""

    @classmethod
    def of(cls, outcome: Outcome, design: Design) -> Self:
        varies = varies_within(design.groups, outcome.codes())
        strata = codes_of(design.strata, np.where(varies, design.groups, -1))
        parts = outcome.codes() if design.joins_replicates else np.arange(len(varies))
        units = codes_of(design.groups, np.where(varies, parts, -1))
        return cls(outcome, Projection.of(strata, design.weights, design.covariates), units)

    @cached_property
    def fit(self) -> tuple[Reals, Reals]:
        """Under the real labels: components × rows of residuals, and of what makes rows alike."""
        return self.outcome.residuals(self.projection)

    @cached_property
    def padding(self) -> Reals:
        return self.outcome.padding(self.projection.weights)

    @cached_property
    def mixing(self) -> Reals:
        """What whitens the residuals where that is the same under every labeling; else identity."""
        residuals = self.fit[0]
        plain = self.outcome.keeps_covariance(self.projection)
        return self._whitening(residuals[None])[0] if plain else np.eye(len(residuals))

    @cached_property
    def margin_classes(self) -> NDArray[np.int16]:
        return self.outcome.margin_classes(self.projection)

    def residuals(self, orders: NDArray[np.int32]) -> Reals:
        """Labelings × components × rows, whitened. Row i takes the outcome of `orders[i]`."""
        left = self.outcome.permuted_residuals(self.projection, self.units, self.fit[0], orders)
        return np.asarray(np.einsum("lcd,ldn->lcn", self._whitening(left), left))

    def correlations(self, columns: Reals) -> Reals:
        """Columns × components, for rows × columns in which NaN is missing."""
        real = np.arange(len(self.units), dtype=np.int32)[None]
        return partial_correlations(columns, self.residuals(real)[0], self.projection)

    def scores(self, columns: Reals) -> Reals:
        """The adjusted score of each column."""
        return np.asarray((self.correlations(columns) ** 2).sum(axis=1) / 2)

    def trends(self, columns: Reals) -> Reals:
        """How each column correlates with the second of two classes, an amount or a risk."""
        return np.asarray(self.outcome.trend_sign * self.correlations(columns)[:, :1].sum(axis=1))

    def _whitening(self, residuals: Reals) -> Reals:
        squares, axes = np.linalg.eigh(self.projection.products(residuals) + self.padding)
        scales = np.where(squares > LITTLE_LEFT, squares, np.inf) ** -0.5
        return np.asarray(np.einsum("lci,li,ldi->lcd", axes, scales, axes))
