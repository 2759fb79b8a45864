"""The neighbours of a block of targets, given their distances (targets × rows). Loads numba."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from polars_tsp._kernels.relief.neighbours import (
    Neighbours,
    assign_to_classes,
    fill_by_heap,
    find_hit_and_miss,
    weigh_by_distance,
    weigh_by_rank,
)
from polars_tsp.stats.arrays import Codes, Indices, Mask, Reals

Search: TypeAlias = Callable[[Indices], tuple[Reals, Neighbours]]
"""From some targets to their distances and neighbours."""


class ListRule(NamedTuple):
    """How the k places of a list are filled and weighed."""

    weights: Reals
    power: int
    """Of the distance by which a weight is divided."""
    shared: bool
    """Whether all rows that tie for the last place share it. Otherwise a heap chooses."""
    by_heap: bool
    """Whether that heap fills every list, rather than only those that it must."""

    def room(self, sizes: Indices) -> Indices:
        """The places for classes of these sizes. One beyond k shows if a tie crosses the k-th."""
        return sizes if self.shared else np.minimum(sizes, len(self.weights) + 1)


def nearest_by_class(
    distances: Reals,
    targets: Indices,
    labelings: Codes,
    sizes: Indices,
    places: ListRule,
    orders: Indices | None = None,
) -> Neighbours:
    """The k nearest rows of each class, but for the target and its duplicates.

    `orders` may list just the rows that could be neighbours, nearest first, if none of them tie.
    """
    k, shared = len(places.weights), places.shared
    found = empty_lists(len(targets), len(labelings), places.room(sizes))
    if places.by_heap and not shared:
        found.counts[:] = (k + 1) * (sizes > 0)
    else:
        orders = np.argsort(distances, axis=1) if orders is None else orders
        assign_to_classes(distances, orders, targets, labelings, k, 0.0, found)
    if not shared and (tied := found.counts > k).any():
        distances[distances == 0] = distances[np.arange(len(targets)), targets] = -1
        fill_by_heap(distances.view(np.int64), labelings, _positions(tied), k, found)
    return weighed(distances, found, places)


def nearest_rows(distances: Reals, targets: Indices, places: ListRule) -> Neighbours:
    """The k nearest rows, duplicates included, as one list of one labeling."""
    k, one_class = len(places.weights), np.zeros((1, distances.shape[1]), np.int32)
    if places.shared:
        found = empty_lists(len(targets), 1, np.array([distances.shape[1]]))
        assign_to_classes(
            distances, np.argsort(distances, axis=1), targets, one_class, k, -1.0, found
        )
        return weighed(distances, found, places)
    # CORElearn takes k + 1 rows and drops the first, which stands in if the target comes later.
    found = empty_lists(len(targets), 1, np.array([k + 1]))
    fill_by_heap(distances.view(np.int64), one_class, _positions(found.counts == 0), k + 1, found)
    first, rest = found.rows[..., :1], found.rows[..., 1:]
    found.rows[..., :k] = np.where(rest == targets[:, None, None], first, rest)
    found.counts[:] -= 1
    return weighed(distances, found, places)


def hit_and_miss(distances: Reals, targets: Indices, labelings: Codes, shared: bool) -> Neighbours:
    """The nearest row of the target's class, then the nearest of any other."""
    found = empty_lists(
        len(targets), len(labelings), np.full(2, distances.shape[1] if shared else 1)
    )
    find_hit_and_miss(distances, targets, labelings, shared, found)
    return found


def empty_lists(n_targets: int, n_labelings: int, room: Indices) -> Neighbours:
    """Empty lists, with `room` places for each group."""
    starts = np.concatenate([[0], np.cumsum(room)])
    places, lists = (n_targets, n_labelings, int(starts[-1])), (n_targets, n_labelings, len(room))
    rows, counts = np.zeros(places, np.int32), np.zeros(lists, np.int64)
    return Neighbours(rows, np.zeros(places), starts, counts, np.zeros(lists))


def _positions(chosen: Mask) -> Indices:
    return np.ascontiguousarray(np.argwhere(chosen))


def weighed(distances: Reals, found: Neighbours, places: ListRule) -> Neighbours:
    weigh_by_rank(distances, places.weights, found)
    if places.power:
        weigh_by_distance(distances, places.power, found)
    return found
