"""A quick test of whether something follows the target, beyond the strata and covariates."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.design import Design
from polars_tsp.stats.projection import Projection
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome


@dataclass(frozen=True)
class AssociationTest:
    outcome: Outcome
    design: Design
    projection: Projection
    axes: Reals
    """Directions × rows, of unit length: each class against the rest, or the residuals."""
    levels: NDArray[np.int16]
    """Each row's class, or its bin of residuals."""
    places: list[str]
    """Each level in words, such as "in 'AML'"."""
    is_binned: bool
    """Whether the outcome may vary within a level."""

    @classmethod
    def of(cls, outcome: Outcome, design: Design) -> Self:
        model, n_rows = NullModel.of(outcome, design), len(outcome.values)
        projection = Projection.of(model.projection.strata, np.ones(n_rows), design.covariates)
        axes, levels, places, is_binned = outcome.grouping(model.projection)
        axes = _unit(projection.apply(axes))
        return cls(outcome, design, projection, axes, levels, places, is_binned)

    def means(self, values: Reals) -> Reals:
        return np.bincount(self.levels, values) / np.bincount(self.levels)

    def z_scores(self, columns: Reals) -> Reals:
        """For each of rows × columns, the largest over the axes, without its sign."""
        free = len(columns) - int(self.projection.strata.max()) - 1
        correlations = np.einsum("an,cn->ac", self.axes, _unit(self.projection.apply(columns.T)))
        return np.asarray(free**0.5 * np.abs(correlations).max(axis=0))

    def z_at(self, p_value: float) -> float:
        return -NormalDist().inv_cdf(p_value / 2 / len(self.axes))

    def is_associated(self, values: Reals, p_value: float) -> bool:
        """By a rank test, which for two classes is Wilcoxon's."""
        return bool(self.z_scores(fractional_ranks(values[None]).T)[0] >= self.z_at(p_value))


def _unit(vectors: Reals) -> Reals:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))
