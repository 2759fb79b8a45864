"""From lists of neighbours to sums of their differences from the target.

Each kernel adds to `sums` (labelings × depth × features) for the tiles from `first_tile` on. List g
of target t and labeling l counts `factors[t, l, g]` times.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import borrowing_kernel, helper, kernel
from polars_tsp._kernels.relief import TILE
from polars_tsp._kernels.relief.differences import (
    Imputation,
    Ramps,
    fill_differences,
    sum_differences,
)
from polars_tsp._kernels.relief.neighbours import Neighbours
from polars_tsp._kernels.relief.vectors import add_mean, aligned_empty, sum_rows

Tiles: TypeAlias = tuple[Reals, int, Ramps, Imputation]
"""A table's tiles, the first to sum, and what makes differences of them."""
Lists: TypeAlias = tuple[NDArray[np.int64], Neighbours, Reals]
"""The targets, their neighbours, and the factors."""


@kernel
def add_means(table: Tiles, lists: Lists, tolerance: float, sums: Reals) -> None:
    """Add each list's weighted mean difference, at depth 0, if its sum is over `tolerance`."""
    (tiles, first_tile, ramps, imputation), (targets, found, factors) = table, lists
    _, n_labelings, n_places = found.rows.shape
    rows, weights, starts, counts, totals = found
    differences, list_sums = aligned_empty(tiles.shape[1] * TILE), aligned_empty(TILE)
    seen_by, room = np.zeros(tiles.shape[1], np.int32), np.empty(tiles.shape[1] + 1, np.int32)
    for t in range(len(targets)):
        listed = _listed_rows(found, t, seen_by, room)
        for tile in range(sums.shape[2] // TILE):
            fill_differences(
                tiles, first_tile + tile, ramps, imputation, targets[t], listed, differences
            )
            for labeling in range(n_labelings):
                for g in range(counts.shape[2]):
                    start = (t * n_labelings + labeling) * n_places + starts[g]
                    stop = start + counts[t, labeling, g]
                    sum_rows(differences, rows, weights, start, stop, list_sums)
                    factor = factors[t, labeling, g] / totals[t, labeling, g]
                    add_mean(list_sums, factor, tolerance, sums[labeling], tile * TILE)


@borrowing_kernel
def add_unshared_means(
    table: Tiles, lists: Lists, tolerance: float, list_sums: Reals, sums: Reals
) -> None:
    """`add_means`, to the bit, for one labeling, in which no difference serves twice.

    `list_sums` is room for a tile.
    """
    (tiles, first_tile, ramps, imputation), (targets, found, factors) = table, lists
    rows, weights, starts, counts, totals = found
    for tile in range(sums.shape[2] // TILE):
        for t in range(len(targets)):
            for g in range(counts.shape[2]):
                start = t * rows.shape[2] + starts[g]
                sum_differences(
                    tiles,
                    first_tile + tile,
                    ramps,
                    imputation,
                    targets[t],
                    rows,
                    weights,
                    start,
                    start + counts[t, 0, g],
                    list_sums,
                )
                factor = factors[t, 0, g] / totals[t, 0, g]
                add_mean(list_sums, factor, tolerance, sums, tile * TILE)


@kernel
def add_running_means(table: Tiles, lists: Lists, tied: NDArray[np.bool_], sums: Reals) -> None:
    """Add, at depth k − 1, the mean of weight × difference over each list's first k rows.

    A place that is `tied` with the one before forms a run with it, and a k inside a run takes the
    same share of each of its rows.
    """
    (tiles, first_tile, ramps, imputation), (targets, found, factors) = table, lists
    differences = aligned_empty(tiles.shape[1] * TILE)
    before, run = aligned_empty(TILE), aligned_empty(TILE)
    seen_by, room = np.zeros(tiles.shape[1], np.int32), np.empty(tiles.shape[1] + 1, np.int32)
    for t in range(len(targets)):
        listed = _listed_rows(found, t, seen_by, room)
        for tile in range(sums.shape[2] // TILE):
            fill_differences(
                tiles, first_tile + tile, ramps, imputation, targets[t], listed, differences
            )
            for labeling in range(len(sums)):
                rows, weights = found.rows[t, labeling], found.weights[t, labeling]
                for g in range(factors.shape[2]):
                    start, count = found.starts[g], found.counts[t, labeling, g]
                    factor, run_start, run_stop = factors[t, labeling, g], 0, 0
                    for f in range(TILE):
                        before[f] = run[f] = 0.0
                    for depth in range(sums.shape[1] if count else 0):
                        k = min(depth + 1, count)
                        if k > run_stop:
                            run_start, run_stop = run_stop, k
                            while run_stop < count and tied[t, labeling, start + run_stop]:
                                run_stop += 1
                            for f in range(TILE):
                                before[f] += run[f]
                            sum_rows(
                                differences, rows, weights, start + run_start, start + run_stop, run
                            )
                        share = (k - run_start) / (run_stop - run_start)
                        for f in range(TILE):
                            mean = (before[f] + share * run[f]) / k
                            sums[labeling, depth, np.uint64(tile * TILE + f)] += factor * mean


@helper
def _listed_rows(
    found: Neighbours, t: int, seen_by: NDArray[np.int32], listed: NDArray[np.int32]
) -> NDArray[np.int32]:
    """The rows that are a neighbour of target `t` in any labeling. `seen_by` starts as zeros."""
    rows, starts, counts = found.rows, found.starts, found.counts
    size = 0
    for labeling in range(counts.shape[1]):
        for g in range(counts.shape[2]):
            for place in range(starts[g], starts[g] + counts[t, labeling, g]):
                listed[np.uint64(size)] = row = rows[t, labeling, np.uint64(place)]
                size += seen_by[np.uint32(row)] <= t
                seen_by[np.uint32(row)] = t + 1
    return listed[:size]
