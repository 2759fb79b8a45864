"""What the search needs to know of a score."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.top_k import TopK

SAFETY_FACTOR = 1 - 1e-4
"""Lowers a prefilter's bound, which is tested in single precision."""

PairBlock: TypeAlias = tuple[int, int, int, int]
"""Start and stop of i, then start and stop of the offset."""


class Scanner(NamedTuple):
    """One pass over some pairs, which offers all that beat their labeling's cutoff."""

    blocks: list[PairBlock]
    scan: Callable[..., tuple[int, int]]
    """From the cutoffs, a block, a cursor in it and room for candidates: a cursor and a count."""


class Statistic(Protocol):
    """A score of pairs, under one labeling or many. Higher is better, and 0 is never picked."""

    @property
    def labels(self) -> NDArray[np.int16]:
        """Labelings × rows: the classes between which margins are taken."""

    def take(self, labelings: NDArray[np.intp]) -> Self:
        """The same under some of its labelings."""

    def scanner(self, ranks: Ranks, top_k: TopK, offsets: range, runner: Runner) -> Scanner:
        """Prepare a pass over the pairs (i, i + offset)."""


def search_data(ranks: Ranks, labels: NDArray[np.int16], top_k: TopK) -> SearchData:
    """The kernels' view of a search. `labels` is labelings × rows, with no class empty."""
    labels, by_margin = np.ascontiguousarray(labels), top_k.tie_break == "margin"
    return SearchData(ranks.doubled, labels, np.bincount(labels[0]), by_margin)
