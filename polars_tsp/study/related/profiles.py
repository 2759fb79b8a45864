"""Samples as the ranks of their features, and a test of whether some are alike."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Mask, Reals, Strata, sum_by
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.subsample import spread

Rows: TypeAlias = NDArray[np.intp]

LEAST_RAISED = 5
"""Samples with fewer values above their lowest are alike by chance."""

_MOST_PAIRS, _MOST_CONTROLS = 2048, 512
_DROPOUTS = 0.05, 0.7  # With more, two samples have too few features in common.
_MOST_AXES, _ROWS_AN_AXIS = 10, 8


@dataclass(frozen=True)
class Profiles:
    """What sets each sample apart from the average one."""

    vectors: Reals
    """Rows × features, of unit length, so that the product of two rows is their correlation."""
    unshrunk: Reals
    """The same with what many samples share, such as a batch, at its full size."""
    grain: Reals
    """For each row, about the squared distance that one swap of ranks or one more zero makes."""
    filled: Mask

    @classmethod
    def of(cls, values: Reals, platforms: Strata | None = None) -> Self:
        """From rows × features. Each of the `platforms` has its own average sample."""
        present, step = ~np.isnan(values), 1 / values.shape[1]
        ranks = np.nan_to_num(fractional_ranks(values))
        platforms = np.zeros(len(values), np.int32) if platforms is None else platforms
        for rows in platforms == np.unique(platforms)[:, None]:
            ranks[rows] -= ranks[rows].sum(axis=0) / present[rows].sum(axis=0).clip(1)
        ranks *= present
        raised, spreads = count_raised(values), ranks.std(axis=0)
        lowest = 1 - (raised + 1) / present.sum(axis=1).clip(1)
        grain = 2 * step**2 / _squares(ranks) + 2 * lowest.clip(0) / raised.clip(1)
        # Scaled only in part, or one rare feature would make two samples alike.
        ranks /= spreads + spreads.mean() + step
        return cls(
            _unit(_without_dominant_axes(ranks)), _unit(ranks), grain, raised >= LEAST_RAISED
        )

    @classmethod
    def views_of(cls, values: Reals) -> list[Self]:
        """The profiles and, as dropouts can hide a likeness, those without each row's zeros."""
        whole, lowest = cls.of(values), np.fmin.reduce(values, axis=1, keepdims=True)
        tied = np.mean((values == lowest).sum(axis=1) - 1) / values.shape[1]
        if not _DROPOUTS[0] <= tied <= _DROPOUTS[1]:
            return [whole]
        detected = cls.of(np.where(values > lowest, values, np.nan))
        return [whole, replace(detected, grain=whole.grain)]

    def pooled(self, pools: Strata) -> Self:
        """The mean profile of the rows of each code."""
        vectors = _unit(sum_by(self.vectors.T, pools).T)
        return type(self)(vectors, vectors, np.zeros(len(vectors)), np.ones(len(vectors), np.bool_))

    def distances(self, rows: Rows, others: Rows) -> Reals:
        """Squared, and never below the grain: among few features, equal orders are no wonder."""
        found = self.vectors[rows] @ (-2 * self.vectors[others].T)
        found += (1 + self.grain[rows])[:, None]
        found += 1 + self.grain[others]
        return found

    def likeness(self, first: Rows, second: Rows, kinds: Strata, levels: Strata) -> "Likeness":
        """How alike the rows `first` are to the rows `second`, against controls.

        A pair's controls are of the second row's kind, and of neither row's level.
        """
        some = spread(len(first), _MOST_PAIRS)
        first, second, (controls, products) = first[some], second[some], self._controls
        own = np.einsum("pf,pf->p", self.vectors[first], self.vectors[second])
        fair = kinds[second, None] == kinds[controls]
        for rows in first, second:
            fair &= levels[rows, None] != levels[controls]
        wins = (np.sign((own[:, None] - products[first]).round(9)) * fair).sum(axis=1)
        wins, counts = wins[fair.any(axis=1)], fair.sum(axis=1)[fair.any(axis=1)]
        # The place of a pair among its controls is uniform, if it is one like them.
        return Likeness(len(counts), (wins / counts).sum(), ((counts + 2) / (3 * counts)).sum())

    @cached_property
    def _controls(self) -> tuple[Rows, Reals]:
        """Some rows, and the correlation of every row with each."""
        rows = spread(len(self.vectors), _MOST_CONTROLS)
        return rows, self.vectors @ self.vectors[rows].T


@dataclass(frozen=True)
class Likeness:
    """A rank test of whether pairs of samples are more alike than their controls."""

    n_pairs: int
    total: float
    variance: float

    @property
    def excess(self) -> float:
        """0 if the pairs are like their controls, and 1 if they beat all."""
        return self.total / max(self.n_pairs, 1)

    @property
    def z(self) -> float:
        return float(self.total / self.variance**0.5) if self.n_pairs else 0.0

    def z_above(self, other: Self) -> float:
        if not (self.n_pairs and other.n_pairs):
            return self.z
        variance = self.variance / self.n_pairs**2 + other.variance / other.n_pairs**2
        return float((self.excess - other.excess) / variance**0.5)


def count_raised(values: Reals) -> NDArray[np.intp]:
    """How many of each row's values are above its lowest."""
    return np.asarray((values > np.fmin.reduce(values, axis=1, keepdims=True)).sum(axis=1))


def _without_dominant_axes(values: Reals) -> Reals:
    """With the first principal components shrunk to the size of the next.

    They hold what many samples share, such as a subtype or a cohort, which hides what few do.
    """
    n_axes = min(min(values.shape) // _ROWS_AN_AXIS, _MOST_AXES)
    axes = values[spread(len(values), 3 * n_axes + 3)].T
    for _ in range(3):  # Subspace iteration, as a full decomposition grows with the cube.
        axes = np.linalg.qr(values.T @ (values @ axes))[0]
    scores, sizes, turn = np.linalg.svd(values @ axes, full_matrices=False)
    excess = (sizes - sizes[n_axes]).clip(0)
    return np.asarray(values - (scores * excess) @ (turn @ axes.T))


def _unit(rows: Reals) -> Reals:
    return np.asarray(rows / np.sqrt(_squares(rows))[:, None])


def _squares(rows: Reals) -> Reals:
    return np.asarray(np.einsum("rf,rf->r", rows, rows).clip(1e-12))
