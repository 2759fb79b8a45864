"""ReliefF on complete Boolean features, packed 32 to a word: distances are XOR and popcount."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import borrowing_kernel, inlined
from polars_tsp._kernels.lanes import count_bits
from polars_tsp._kernels.relief import TILE
from polars_tsp._kernels.relief.differences import ramp
from polars_tsp._kernels.relief.heap import HEAPS, ROW_BITS, ROW_MASK, pop_nearest
from polars_tsp._kernels.relief.stack import on_stack
from polars_tsp._kernels.relief.vectors import add_mean, sum_bits

Scratch: TypeAlias = tuple[
    NDArray[np.int64], NDArray[np.int64], NDArray[np.uint32], Reals, NDArray[np.uint32]
]


def scratch_for(n_rows: int, k: int) -> Scratch:
    """Room for heaps, nearest entries, distances, weights and differences.

    Allocating it here spares a first call the compiling of each kind of array.
    """
    heaps, nearest = np.empty((HEAPS, 2 * n_rows + 2), np.int64), np.empty((HEAPS, k + 1), np.int64)
    return heaps, nearest, np.empty(n_rows, np.uint32), np.empty((2, k)), np.empty(k, np.uint32)


@borrowing_kernel
def add_boolean_scores(
    words: NDArray[np.uint32],
    class_sizes: NDArray[np.int64],
    targets: NDArray[np.uint32],
    factors: Reals,
    by_rank: Reals,
    tolerance: float,
    scratch: Scratch,
    scores: Reals,
) -> None:
    """Add `factors[t, c]` × the mean difference of each target t from its neighbours in class c.

    `words` (words × rows) holds the rows class by class, and `targets` is laid out alike.
    `by_rank` weighs each of the k places. A weighted sum up to `tolerance` counts as 0.
    """
    n_words, k = len(words), len(by_rank)
    heaps, nearest, distances, weights, differences = scratch
    sizes, sums = on_stack(HEAPS, np.int64), on_stack(TILE, np.float64)
    for first in range(0, targets.shape[1], HEAPS):
        n_heaps, stop = min(HEAPS, targets.shape[1] - first), 0
        for c in range(len(class_sizes)):
            start, stop = stop, stop + class_sizes[c]
            for h in range(HEAPS):
                _measure(words, start, stop, targets, first + min(h, n_heaps - 1), distances)
                sizes[h] = _list_distinct(distances, start, stop, heaps, h)
            pop_nearest(heaps, None, sizes, k, nearest)
            for h in range(n_heaps):
                count = min(k, sizes[h])
                factor = factors[first + h, c] / _weigh(nearest, h, count, by_rank, weights[0])
                for w in range(n_words):
                    for i in range(count):
                        differences[i] = words[w, nearest[h, i] & ROW_MASK] ^ targets[w, first + h]
                    sum_bits(differences, weights[0], count, sums)
                    add_mean(sums, factor, tolerance, scores, w * TILE)


@borrowing_kernel
def add_boolean_regression(
    words: NDArray[np.uint32],
    targets: NDArray[np.int64],
    outcome: Reals,
    outcome_ramp: tuple[float, float, float],
    by_rank: Reals,
    scratch: Scratch,
    totals: Reals,
) -> None:
    """Add each target's mean differences from its neighbours to `totals`, 2 × (1 + features).

    Its second row is weighted by the differences in outcome, and its first column leaves out those
    in the features.
    """
    n_words, n_rows = words.shape
    k = len(by_rank)
    heaps, nearest, distances, weights, differences = scratch
    sizes, sums = on_stack(HEAPS, np.int64), on_stack(TILE, np.float64)
    for first in range(0, len(targets), HEAPS):
        n_heaps = min(HEAPS, len(targets) - first)
        for h in range(HEAPS):
            _measure(words, 0, n_rows, words, targets[first + min(h, n_heaps - 1)], distances)
            sizes[h] = n_rows
            for row in range(n_rows):
                heaps[h, np.uint64(row + 1)] = np.int64(distances[row]) << ROW_BITS | row
        pop_nearest(heaps, None, sizes, k + 1, nearest)
        for h in range(n_heaps):
            target, dropped, apart = targets[first + h], nearest[h, 0], 0.0
            for i in range(k):  # The first is dropped, but stands in if the target comes later.
                entry = nearest[h, i + 1]
                nearest[h, i] = dropped if entry & ROW_MASK == target else entry
            total = _weigh(nearest, h, k, by_rank, weights[0])
            for i in range(k):
                gap = abs(outcome[np.uint32(nearest[h, i])] - outcome[target])
                weights[1, i] = weights[0, i] * ramp(gap, *outcome_ramp)
                apart += weights[1, i]
            factor = 1 / total
            totals[1, 0] += factor * apart
            for w in range(n_words):
                for i in range(k):
                    differences[i] = words[w, np.uint32(nearest[h, i])] ^ words[w, target]
                for which in range(2):
                    sum_bits(differences, weights[which], k, sums)
                    for f in range(TILE):
                        totals[which, np.uint64(1 + w * TILE + f)] += factor * sums[f]


@inlined
def _measure(
    words: NDArray[np.uint32],
    start: int,
    stop: int,
    targets: NDArray[np.uint32],
    target: int,
    distances: NDArray[np.uint32],
) -> None:
    for i in range(stop - start):
        distances[i] = 0
    for w in range(len(words)):
        word = targets[w, target]
        for i in range(stop - start):
            distances[i] += count_bits(np.uint32(words[w, np.uint64(start + i)] ^ word))


@inlined
def _list_distinct(
    distances: NDArray[np.uint32], start: int, stop: int, heaps: NDArray[np.int64], h: int
) -> int:
    """Put the rows that differ from the target in heap `h`, and count them."""
    size = 0
    for i in range(stop - start):
        heaps[h, np.uint64(size + 1)] = np.int64(distances[i]) << ROW_BITS | start + i
        size += distances[i] > 0
    return size


@inlined
def _weigh(nearest: NDArray[np.int64], h: int, count: int, by_rank: Reals, weights: Reals) -> float:
    """Give equally near rows the weight of the first of them; return the total."""
    total, rank, before = 0.0, 0, 0
    for i in range(count):
        distance = nearest[h, i] >> ROW_BITS
        rank, before = max(rank, i * (distance != before)), distance
        weights[i] = by_rank[np.uint64(rank)]
        total += weights[i]
    return total
