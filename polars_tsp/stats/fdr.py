"""The false discovery rate over all pairs, from how many of them a permutation lets through."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Indices, Reals
from polars_tsp.stats.max_t import Keys, MaxT


@dataclass(frozen=True)
class NullCounts:
    """What chance gives, in bins of keys. The first starts at 0."""

    edges: Keys
    expected: Reals
    """How many pairs a labeling has in each bin or above it, on average."""
    adjusted: Reals
    """Each bin's max-T p-value."""

    @classmethod
    def of(cls, keys: Keys, expected: Reals, test: MaxT) -> Self:
        """From rising `keys`, and how many pairs are expected to reach each."""
        just_above = test.null.real + 1j * np.nextafter(test.null.imag, np.inf)
        edges = np.unique(np.concatenate([keys, test.null, just_above]))
        expected = np.maximum.accumulate(expected[::-1])[::-1]
        return cls(edges, expected[np.searchsorted(keys, edges, "right") - 1], test.p_values(edges))

    def bins(self, keys: Keys) -> NDArray[np.intp]:
        return np.searchsorted(self.edges, keys, "right") - 1

    def rates(self, counts: Indices) -> Reals:
        """Each bin's rate, from the real pairs in it and above it.

        It is the expected count over the real one, or the max-T p-value, which bounds it too. It
        never falls below that of a better pair, nor below the best pair's p-value: correlated
        features let a lucky labeling through with thousands of pairs at once.
        """
        found = counts[::-1].cumsum()[::-1]
        rates = np.minimum(self.expected / np.maximum(found, 1), self.adjusted) * (counts > 0)
        least = self.adjusted[counts > 0].min(initial=1)
        return np.asarray(np.maximum.accumulate(rates[::-1])[::-1].clip(least))
