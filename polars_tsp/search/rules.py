"""What a search looks for."""

from dataclasses import dataclass
from math import comb
from typing import Literal, TypeAlias, get_args

from polars_tsp._checks import flag, one_of, whole_number
from polars_tsp._limits import MAX_K

TieBreak: TypeAlias = Literal["margin", "order"]

_SPARE_PAIRS = 20
_CROWDED = 0.4
_CANDIDATES_A_PICK = 40


@dataclass(frozen=True)
class Rules:
    k: int
    disjoint: bool
    both_orders: bool
    tie_break: TieBreak

    def __post_init__(self) -> None:
        checked = {
            "k": whole_number("k", self.k, least=1, limit=MAX_K),
            "disjoint": flag("disjoint", self.disjoint),
            "both_orders": flag("both_orders", self.both_orders),
            "tie_break": one_of("tie_break", self.tie_break, get_args(TieBreak)),
        }
        vars(self).update(checked)  # As plain Python values, whatever numpy types came in.

    @property
    def safe_length(self) -> int:
        """How many (disjoint) pairs make everything after them hopeless, whatever is found later.

        A better pair displaces at most two disjoint ones, so 2k − 1 of those always leave k.
        """
        return 2 * self.k - 1 if self.disjoint else self.k

    @property
    def hopeful_length(self) -> int:
        """Nearly always enough, and far cheaper for a large k. Whatever is picked is exact."""
        return min(self.safe_length, self.k + _SPARE_PAIRS + self.k // 20)

    def most_candidates(self, n_columns: int) -> int:
        """The most pairs that one labeling's shortlist can hold."""
        length = self.safe_length
        most = length * min(2 * length, n_columns // 2 + 1) if self.disjoint else length
        return min(most, comb(n_columns, 2))

    def likely_candidates(self, n_columns: int) -> int:
        """On real tables far fewer, unless the disjoint pairs need nearly all the columns."""
        most = self.most_candidates(n_columns)
        crowded = self.safe_length > _CROWDED * n_columns
        return most if crowded else min(most, _CANDIDATES_A_PICK * self.safe_length)
