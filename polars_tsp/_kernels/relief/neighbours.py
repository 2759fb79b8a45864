"""From distances (targets × rows) to weighted lists of neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import kernel
from polars_tsp._kernels.relief.heap import HEAPS, pop_nearest


class Neighbours(NamedTuple):
    """For each target and labeling, one list of rows a group (such as a class), nearest first."""

    rows: NDArray[np.int32]
    """Targets × labelings × places. Group g has the places from `starts[g]` to `starts[g + 1]`."""
    weights: Reals
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    """Targets × labelings × groups: how many of the group's places are filled."""
    totals: Reals
    """The sum of each list's weights."""


@kernel
def assign_to_classes(
    distances: Reals,
    orders: NDArray[np.int64],
    targets: NDArray[np.int64],
    labelings: NDArray[np.int32],
    k: int,
    beyond: float,
    found: Neighbours,
) -> None:
    """Give each class its k nearest rows, then those tied with the k-th while there is room.

    `orders` sorts the distances, and serves every labeling. A neighbour lies `beyond` a distance.
    """
    rows, starts, counts = found.rows, found.starts, found.counts
    complete = np.empty(len(starts) - 1, np.bool_)
    for t in range(len(targets)):
        for labeling in range(len(labelings)):
            wanting = 0
            for c in range(len(complete)):
                complete[c] = False
                wanting += starts[c + 1] > starts[c]
            for i in range(orders.shape[1]):
                row = np.uint64(orders[t, i])
                if distances[t, row] <= beyond or orders[t, i] == targets[t]:
                    continue
                group = np.uint32(labelings[labeling, row])
                place = starts[group] + counts[t, labeling, group]
                if counts[t, labeling, group] < k or (
                    place < starts[group + 1]
                    and distances[t, row] == distances[t, rows[t, labeling, place - 1]]
                ):
                    rows[t, labeling, np.uint64(place)] = row
                    counts[t, labeling, group] += 1
                elif not complete[group]:
                    complete[group] = True
                    wanting -= 1
                    if wanting == 0:
                        break


@kernel
def fill_by_heap(
    distances: NDArray[np.int64],
    labelings: NDArray[np.int32],
    lists: NDArray[np.int64],
    k: int,
    found: Neighbours,
) -> None:
    """Fill `lists` (rows of target, labeling, class) with the heap's choice of up to k rows.

    `distances` are doubles seen as integers, in the same order. A negative one is no neighbour.
    """
    n_rows, sizes = distances.shape[1], np.empty(HEAPS, np.int64)
    heaps = np.empty((HEAPS, 2 * n_rows + 2), np.int64)
    rows, nearest = np.empty(heaps.shape, np.uint32), np.empty((HEAPS, k), np.int64)
    for first in range(0, len(lists), HEAPS):
        for h in range(HEAPS):
            i, size = min(first + h, len(lists) - 1), 0
            t, labeling, c = lists[i, 0], lists[i, 1], lists[i, 2]
            for row in range(n_rows):
                heaps[h, np.uint64(size + 1)], rows[h, np.uint64(size + 1)] = distances[t, row], row
                size += (labelings[labeling, row] == c) & (distances[t, row] >= 0)
            sizes[h] = size
        pop_nearest(heaps, rows, sizes, k, nearest)
        for i in range(first, min(first + HEAPS, len(lists))):
            t, labeling, c = lists[i, 0], lists[i, 1], lists[i, 2]
            found.counts[t, labeling, c] = count = min(k, sizes[i - first])
            for place in range(count):
                found.rows[t, labeling, found.starts[c] + place] = nearest[i - first, place]


@kernel
def find_hit_and_miss(
    distances: Reals,
    targets: NDArray[np.int64],
    labelings: NDArray[np.int32],
    share_ties: bool,
    found: Neighbours,
) -> None:
    """The nearest row of the target's class (group 0) and of the others; the earliest of equals."""
    least = np.empty(2)
    for t in range(len(targets)):
        for labeling in range(len(labelings)):
            labels, counts = labelings[labeling], found.counts[t, labeling]
            least[0] = least[1] = np.inf
            for row in range(len(labels)):
                group, distance = int(labels[row] != labels[targets[t]]), distances[t, row]
                if distance > least[group] or row == targets[t]:
                    continue
                if distance < least[group]:
                    least[group], counts[group] = distance, 0
                if share_ties or counts[group] == 0:
                    place = found.starts[group] + counts[group]
                    found.rows[t, labeling, place], found.weights[t, labeling, place] = row, 1.0
                    counts[group] += 1
                    found.totals[t, labeling, group] = counts[group]


@kernel
def weigh_by_rank(distances: Reals, by_rank: Reals, found: Neighbours) -> None:
    """Give equally near rows the weight of the first of them, and total each list.

    Where a list runs past the k places of `by_rank`, its last rows share the places left to them.
    """
    rows, weights, starts, counts, totals = found
    for t in range(len(rows)):
        for labeling in range(rows.shape[1]):
            for g in range(len(starts) - 1):
                start, count = starts[g], counts[t, labeling, g]
                total, tie_start, before = 0.0, 0, -1.0
                for i in range(count):
                    place = np.uint64(start + i)
                    own = distances[t, np.uint32(rows[t, labeling, place])]
                    tie_start, before = i if own != before else tie_start, own
                    weights[t, labeling, place] = weight = by_rank[np.uint64(tie_start)]
                    total += weight if i < len(by_rank) else 0.0
                for i in range(tie_start, count if count > len(by_rank) else 0):
                    share = (len(by_rank) - tie_start) / (count - tie_start)
                    weights[t, labeling, start + i] *= share
                totals[t, labeling, g] = total


@kernel
def weigh_by_distance(distances: Reals, power: int, found: Neighbours) -> None:
    """Divide the weights by a power of the distance. Duplicates count twice the nearest other."""
    rows, weights, starts, counts, totals = found
    for t in range(len(rows)):
        for labeling in range(rows.shape[1]):
            for g in range(len(starts) - 1):
                start, stop = starts[g], starts[g] + counts[t, labeling, g]
                total, first_positive = 0.0, 1.0
                for place in range(stop - 1, start - 1, -1):
                    own = distances[t, rows[t, labeling, place]]
                    first_positive = own if own > 0 else first_positive
                for place in range(start, stop):
                    own = distances[t, rows[t, labeling, place]]
                    inverse = 1 / own**power if own > 0 else 2 / first_positive**power
                    weights[t, labeling, place] *= inverse
                    total += weights[t, labeling, place]
                totals[t, labeling, g] = total
