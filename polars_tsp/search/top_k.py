"""What a search looks for."""

from dataclasses import dataclass
from math import ceil, comb, sqrt
from typing import Literal, TypeAlias

from polars_tsp._core.limits import MAX_K
from polars_tsp._core.options import Options, option

TieBreak: TypeAlias = Literal["margin", "order"]

_SPARE_PAIRS = 20
_SPARE_AT_FIRST = 4
_CROWDED = 0.4
_CANDIDATES_A_PICK = 40


@dataclass(frozen=True, kw_only=True)
class TopK(Options):
    k: int = option(20, "The most pairs to list.", least=1, limit=MAX_K)
    disjoint: bool = option(True, "Use each feature in one pair at most.")
    both_orders: bool = option(True, "Also try b >= a, which differs where values tie.")
    tie_break: TieBreak = option("margin", "What orders pairs of equal score.")

    @property
    def safe_length(self) -> int:
        """How many (disjoint) pairs rule out everything after them, whatever is found later.

        A better pair displaces at most two disjoint ones, so 2k − 1 of those always leave k.
        """
        return 2 * self.k - 1 if self.disjoint else self.k

    @property
    def optimistic_length(self) -> int:
        """Nearly always enough, and far cheaper for a large k. Whatever is picked is exact."""
        return min(self.safe_length, self.k + _SPARE_PAIRS + self.k // 20)

    def early_length(self, share: float, n_columns: int) -> int:
        """Nearly always enough while only a `share` of the pairs is seen, as the rest add more.

        The root allows for chance, and for good pairs that have a feature in common.
        """
        length = self.optimistic_length
        if self._is_crowded(n_columns):
            return length
        return min(length, ceil(self.safe_length * sqrt(share)) + _SPARE_AT_FIRST)

    def most_candidates(self, n_columns: int) -> int:
        """The most pairs that one labeling's shortlist can hold."""
        length = self.safe_length
        most = length * min(2 * length, n_columns // 2 + 1) if self.disjoint else length
        return min(most, comb(n_columns, 2))

    def likely_candidates(self, n_columns: int) -> int:
        """On real tables far fewer, unless the disjoint pairs need nearly all the columns."""
        most = self.most_candidates(n_columns)
        if self._is_crowded(n_columns):
            return most
        return min(most, _CANDIDATES_A_PICK * self.safe_length)

    def _is_crowded(self, n_columns: int) -> bool:
        return self.safe_length > _CROWDED * n_columns
