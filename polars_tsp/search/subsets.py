"""One pass over the pairs for many subsets of the rows, as the folds of a cross-validation are.

The pass only tells which few columns a subset's own search needs. That search then picks just
what it would from all columns, so no subset's target has any effect on another's pairs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.subsets.partners import PANEL, Partners, Scratch, find_partners
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.shortlist import CANDIDATE, Shortlist
from polars_tsp.search.subset_layout import (
    Subset,
    count_words,
    in_levels,
    in_places,
    strongest_first,
)
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals

_SPARE_PARTNERS = 30
"""For ties, beyond those that picked pairs can take from a column."""
_MOST_PANELS = 32
"""A subset that lists as many pairs as fill these is all ties, and is left to its own search."""


@dataclass(frozen=True)
class Contenders:
    """The pairs that one subset's search may pick. Their scores have single precision."""

    pairs: Candidates
    unlisted: Reals
    """For each column, a score that none of the pairs left off its list is above."""
    likely: Candidates
    """The picks by these scores."""

    def best_pairs(
        self, search: Callable[[NDArray[np.intp]], Candidates], top_k: TopK
    ) -> Candidates | None:
        """What `search` of some columns would pick from all, or None if only that can tell."""
        picked, columns = self.likely[: top_k.k], np.empty(0, np.intp)
        while len(picked) == top_k.k:
            # A pair changes nothing if it comes after the last pick, or after one that it overlaps.
            to_beat = np.full(len(self.unlisted), picked["score"][-1])
            if top_k.disjoint:
                to_beat[picked["a"]] = to_beat[picked["b"]] = picked["score"]
            to_beat, a, b = _just_under(to_beat), self.pairs["a"], self.pairs["b"]
            if (self.unlisted >= to_beat).any():
                break
            rivals = self.pairs["score"] >= np.maximum(to_beat[a], to_beat[b])
            needed = np.union1d(columns, np.append(a[rivals], b[rivals]))
            if len(needed) == len(columns):
                return picked
            picked, columns = search(needed), needed
            picked["a"], picked["b"] = columns[picked["a"]], columns[picked["b"]]
        return None


def find_contenders(
    ranks: Ranks,
    subsets: Sequence[Subset],
    places: NDArray[np.intp],
    top_k: TopK,
    runner: Runner,
) -> list[Contenders]:
    """For ranks without gaps, whose rows have the `places` of `place_rows`."""
    order, levels = strongest_first(ranks, subsets, runner), in_levels(subsets, places)
    placed, n_orders = in_places(ranks, order, places, runner), 1 + ranks.has_ties
    shape = len(subsets), PANEL, 2 * top_k.k + _SPARE_PARTNERS
    shortlist = Shortlist(top_k, len(subsets), ranks.n_columns, optimistic=True)
    unlisted = np.empty((len(subsets), ranks.n_columns))
    room = np.full(len(subsets), _MOST_PANELS * PANEL * shape[2])

    def scan(first: int) -> Candidates:
        floors = aligned_zeros(shape[:2], np.float32)
        floors[:] = np.sqrt(_just_under(_just_under(shortlist.cutoffs["score"])))[:, None]
        floors[room < 0] = np.inf
        partners = Partners(floors, np.zeros(shape, np.float32), np.zeros(shape, np.int32))
        scratch = Scratch(
            aligned_zeros((n_orders, count_words(places), PANEL), np.int32),
            aligned_zeros((n_orders, 2, PANEL), np.int32),
            aligned_zeros((n_orders, PANEL), np.float32),
        )
        find_partners(placed, first, ranks.n_columns, levels, partners, scratch)
        own, listed = order[first : first + PANEL], np.nonzero(partners.roots > 0)
        unlisted[:, own] = np.square(floors[:, : len(own)])
        found = np.zeros(len(listed[0]), CANDIDATE)
        found["labeling"], found["score"] = listed[0], np.square(partners.roots[listed])
        found["a"], found["b"] = own[listed[1]], order[partners.columns[listed]]
        room[:] -= np.bincount(listed[0], minlength=len(room))
        shortlist.add(found)
        return found

    found = np.concatenate(runner.map(scan, range(0, ranks.n_columns, PANEL), "Searching pairs"))
    pairs, likely = (
        _by_subset(each, len(subsets)) for each in (found, shortlist.close(final=True))
    )
    return list(map(Contenders, pairs, unlisted, likely))


def _by_subset(pairs: Candidates, n_subsets: int) -> list[Candidates]:
    pairs = pairs[np.argsort(pairs["labeling"], kind="stable")]
    return np.split(pairs, np.searchsorted(pairs["labeling"], np.arange(1, n_subsets)))


def _just_under(scores: Reals) -> Reals:
    """By far more than the pass and the search can differ in a score."""
    return np.maximum(scores * (1 - 1e-4) - 1e-9, 0)
