"""From distances (targets × rows) to weighted lists of neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, inlined, kernel
from polars_tsp._kernels.relief.heap import ROW_BITS, ROW_MASK, pop_nearest


class Neighbours(NamedTuple):
    """For each target and labeling, one list of rows a group (such as a class), nearest first."""

    rows: NDArray[np.int32]
    """Targets × labelings × places. Group g has the places from `starts[g]` to `starts[g + 1]`."""
    weights: NDArray[np.float64]
    starts: NDArray[np.int64]
    counts: NDArray[np.int64]
    """Targets × labelings × groups: how many of the group's places are filled."""
    totals: NDArray[np.float64]
    """The sum of each list's weights."""


class Weighting(NamedTuple):
    """The neighbour at place i of k weighs `by_rank[i] / distance ** power`."""

    by_rank: NDArray[np.float64]
    power: int
    share_ties: bool
    """Rows tied at the k-th place share its weight. Otherwise the heap chooses among them."""


@kernel
def find_by_class(
    distances: NDArray[np.float64],
    orders: NDArray[np.int64],
    targets: NDArray[np.int64],
    labelings: NDArray[np.int32],
    weighting: Weighting,
    heap_order: bool,
    found: Neighbours,
) -> None:
    """The k nearest rows of each class, but for the target and its duplicates.

    `orders` sorts the distances, and serves every labeling. The heap is consulted only where a tie
    crosses the k-th place, or if `heap_order` asks for its order within every tie.
    """
    k, starts = len(weighting.by_rank), found.starts
    ranks = np.empty(distances.shape[1], np.int64)
    complete = np.empty(len(starts) - 1, np.bool_)
    for t in range(len(targets)):
        distance, order, ranked = distances[t], orders[t], False
        for labeling in range(len(labelings)):
            labels, counts = labelings[labeling], found.counts[t, labeling]
            rows, weights = found.rows[t, labeling], found.weights[t, labeling]
            _walk(distance, order, targets[t], labels, k, starts, complete, rows, counts)
            for c in range(len(counts)):
                if not weighting.share_ties and (counts[c] > k or heap_order):
                    if not ranked:
                        ranked = _rank(distance, order, ranks)
                    counts[c] = min(counts[c], k)
                    heap, size = np.empty((1, 2 * len(labels) + 2), np.int64), 0
                    for row in range(len(labels)):
                        heap[0, size + 1] = ranks[row] << ROW_BITS | row
                        size += (labels[row] == c) & (distance[row] > 0) & (row != targets[t])
                    _pop_rows(heap, size, rows[starts[c] : starts[c] + counts[c]])
                found.totals[t, labeling, c] = _weigh(
                    distance, rows, starts[c], counts[c], weighting, weights
                )


@kernel
def find_nearest(
    distances: NDArray[np.float64],
    orders: NDArray[np.int64],
    targets: NDArray[np.int64],
    weighting: Weighting,
    found: Neighbours,
) -> None:
    """The k nearest rows, duplicates included, as one list for one labeling."""
    k, n_rows = len(weighting.by_rank), distances.shape[1]
    ranks, heap = np.empty(n_rows, np.int64), np.empty((1, 2 * n_rows + 2), np.int64)
    popped = np.empty(min(k + 1, n_rows), np.int32)
    for t in range(len(targets)):
        distance, rows, count = distances[t], found.rows[t, 0], 0
        if weighting.share_ties:
            for row in orders[t]:
                if count >= k and distance[row] != distance[rows[count - 1]]:
                    break
                if row != targets[t]:
                    rows[count] = row
                    count += 1
        else:
            _rank(distance, orders[t], ranks)
            for row in range(n_rows):
                heap[0, row + 1] = ranks[row] << ROW_BITS | row
            _pop_rows(heap, n_rows, popped)
            count = len(popped) - 1
            for i in range(count):
                rows[i] = popped[0] if popped[i + 1] == targets[t] else popped[i + 1]
        found.counts[t, 0, 0] = count
        found.totals[t, 0, 0] = _weigh(distance, rows, 0, count, weighting, found.weights[t, 0])


@kernel
def find_hit_and_miss(
    distances: NDArray[np.float64],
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


@inlined
def _walk(
    distance: NDArray[np.float64],
    order: NDArray[np.int64],
    target: int,
    labels: NDArray[np.int32],
    k: int,
    starts: NDArray[np.int64],
    complete: NDArray[np.bool_],
    rows: NDArray[np.int32],
    counts: NDArray[np.int64],
) -> None:
    """Deal rows to their classes, nearest first: k each, then ties with the last while they fit."""
    wanting = 0
    for c in range(len(counts)):
        complete[c] = False
        wanting += starts[c + 1] > starts[c]
    for i in range(len(order)):
        row = np.uint64(order[i])
        if distance[row] == 0 or order[i] == target:
            continue
        group = np.uint32(labels[row])
        place = starts[group] + counts[group]
        if counts[group] < k or (
            place < starts[group + 1] and distance[row] == distance[rows[place - 1]]
        ):
            rows[np.uint64(place)] = row
            counts[group] += 1
        elif not complete[group]:
            complete[group] = True
            wanting -= 1
            if wanting == 0:
                break


@helper
def _rank(
    distance: NDArray[np.float64], order: NDArray[np.int64], ranks: NDArray[np.int64]
) -> bool:
    rank = ranks[order[0]] = 0
    for i in range(1, len(order)):
        rank += distance[order[i]] != distance[order[i - 1]]
        ranks[order[i]] = rank
    return True


@helper
def _pop_rows(heap: NDArray[np.int64], size: int, rows: NDArray[np.int32]) -> None:
    sizes, nearest = np.empty(1, np.int64), np.empty((1, len(rows)), np.int64)
    sizes[0] = size
    pop_nearest(heap, sizes, len(rows), nearest)
    for i in range(len(rows)):
        rows[i] = nearest[0, i] & ROW_MASK


@inlined
def _weigh(
    distance: NDArray[np.float64],
    rows: NDArray[np.int32],
    start: int,
    count: int,
    weighting: Weighting,
    weights: NDArray[np.float64],
) -> float:
    """Weigh the list at `start`, equally near rows alike, and return the total."""
    by_rank, power, k = weighting.by_rank, weighting.power, len(weighting.by_rank)
    total, tie_start, before = 0.0, 0, -1.0
    for i in range(count):
        place = np.uint64(start + i)
        own = distance[np.uint32(rows[place])]
        tie_start, before = i if own != before else tie_start, own
        weights[place] = by_rank[np.uint64(tie_start)]
    if power:
        first_positive = 1.0
        for place in range(start + count - 1, start - 1, -1):
            if distance[rows[place]] > 0:
                first_positive = distance[rows[place]]
        for place in range(start, start + count):
            own = distance[rows[place]]
            weights[place] *= 1 / own**power if own > 0 else 2 / first_positive**power
    for i in range(tie_start, count if count > k else 0):
        weights[start + i] *= (k - tie_start) / (count - tie_start)
    for i in range(count):
        total += weights[np.uint64(start + i)]
    return total
