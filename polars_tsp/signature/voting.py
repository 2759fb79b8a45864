"""How rules vote. Training, validation and prediction all count here."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

UNDECIDED = -1

VOTER = np.dtype([("a", "i8"), ("b", "i8"), ("favours", "i8"), ("score", "f8")])
"""A rule by positions: of its two columns, and of the class that a > b votes for."""


def ballots(
    values: NDArray[np.float64], voters: NDArray[np.void]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Rows × rules: whether a > b holds, and whether the rule has both values to vote with."""
    first, second = values[:, voters["a"]], values[:, voters["b"]]
    return first > second, ~(np.isnan(first) | np.isnan(second))


@dataclass(frozen=True)
class Tally:
    votes: NDArray[np.int64]
    """Rows × classes: the votes for each class."""
    voted: NDArray[np.int64]
    """Rows × classes: how many rules voted for or against it."""
    n_voted: NDArray[np.int64]
    """For each row, how many rules voted at all."""

    @classmethod
    def of(cls, values: NDArray[np.float64], voters: NDArray[np.void], n_classes: int) -> Self:
        """Count the votes in a rows × columns matrix in which NaN is missing."""
        holds, complete = ballots(values, voters)
        concerns = (voters["favours"][:, None] == np.arange(n_classes)).astype(np.int64)
        votes, voted = holds @ concerns, complete @ concerns
        if n_classes == 2:  # A vote against one class is a vote for the other.
            votes, voted = votes + (voted - votes)[:, ::-1], voted + voted[:, ::-1]
        return cls(votes, voted, complete.sum(axis=1))

    @property
    def shares(self) -> NDArray[np.float64]:
        """Rows × classes: the share of a class's voting rules that are for it, NaN for none."""
        return np.asarray(self.votes / np.where(self.voted > 0, self.voted, np.nan))

    @property
    def winners(self) -> NDArray[np.int64]:
        """Each row's class with the highest share, the earlier of equals, or `UNDECIDED`."""
        best = np.nan_to_num(self.shares, nan=-1).argmax(axis=1)
        # Votes against all the classes that could vote point to one that could not.
        heard = self.votes.any(axis=1) | self.voted.all(axis=1)
        return np.where(heard, best, UNDECIDED)
