"""The max-T test of pairs, which are ordered by score and then by margin."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.permutations import ALPHA

Keys: TypeAlias = NDArray[np.complex128]
"""Score + margin × i, as numpy orders complex numbers by the real part and then the other."""

SCORE_STEP = 2.0**-32
"""Scores are compared in whole steps, since those that are equal on paper must tie."""


def in_steps(scores: Reals) -> Reals:
    return np.rint(scores / SCORE_STEP) * SCORE_STEP


def keys_of(pairs: NDArray[np.void]) -> Keys:
    return np.asarray(in_steps(pairs["score"]) + 1j * pairs["margin"])


@dataclass(frozen=True)
class MaxT:
    null: Keys
    """Each permutation's best pair, or 0 for one that has none."""

    @classmethod
    def of(cls, permuted: list[NDArray[np.void]]) -> Self:
        """From some of each permutation's pairs, among them its best."""
        return cls(np.array([keys_of(pairs).max(initial=0) for pairs in permuted]))

    def p_values(self, keys: Keys) -> Reals:
        below = np.searchsorted(np.sort(self.null), keys)
        return (1 + len(self.null) - below) / (1 + len(self.null))

    @property
    def critical(self) -> complex:
        """What a pair must exceed to hold up, which with too few permutations is infinite."""
        allowed = np.count_nonzero(np.arange(1, len(self.null) + 1) / (1 + len(self.null)) <= ALPHA)
        return complex(np.sort(self.null)[-allowed] if allowed else np.inf)
