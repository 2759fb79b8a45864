"""Any signature as plain numbers, from which each export is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from polars_tsp.results.signature import Label
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.risk import SurvivalPoint
from polars_tsp.study.outcomes.base import Link


@dataclass(frozen=True, kw_only=True)
class Formula:
    """A sum for each class, or else one: the intercept plus the weighted terms.

    A panel's terms are its genes' ranks less their `centres`, scaled up for any missing genes.
    A pair's term is 1 if a > b, and otherwise `equal`, `below` or `missing`.
    """

    description: list[str]
    """Sentences without control characters."""
    link: Link
    classes: tuple[Label, ...]
    score_name: str
    genes: list[str]
    weights: Reals
    """Terms × sums."""
    intercepts: Sequence[float] | None = None
    centres: Reals | None = None
    pairs: Sequence[tuple[str, str]] = ()
    equal: float = 0
    below: float = 0
    missing: float | Reals = 0
    needs_a_pair: bool = False
    """Whether a sample in which every pair lacks a value gets no prediction."""
    tie_scores: Sequence[float] = ()
    """Of votes alone: what each rule weighs between classes with equal shares."""
    tie_to_first: bool = False
    cutoff: float | None = None
    baseline: tuple[SurvivalPoint, ...] = ()
    is_ct: bool = False

    @property
    def decision(self) -> Link | Literal["vote"]:
        """What turns the sums into a prediction."""
        return "vote" if self.tie_scores else self.link

    @property
    def starts(self) -> list[float]:
        return list(self.intercepts or [0.0] * self.weights.shape[1])

    @property
    def tie_starts(self) -> list[float]:
        return [-1.0 * at * self.tie_to_first for at in range(len(self.classes))]

    @property
    def if_missing(self) -> list[float]:
        return [float(each) for each in np.broadcast_to(self.missing, len(self.pairs))]

    @property
    def positions(self) -> list[tuple[int, int]]:
        """Of each pair's genes in `genes`."""
        at = {gene: position for position, gene in enumerate(self.genes)}
        return [(at[a], at[b]) for a, b in self.pairs]

    def named(self, name: str) -> list[str]:
        """The names of the columns that there is one of for each sum."""
        return [f"{name}_{label}" for label in self.classes] or [name]
