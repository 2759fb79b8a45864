"""Exact distances to only the rows that could be neighbours, found with 16-bit rough distances.

Rounding moves a rough difference by at most 1.5 steps. So a row whose rough distance lies more than
twice the sum of those beyond the k + 1 nearest is surely farther than all of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import borrowing_kernel, inlined, kernel
from polars_tsp._kernels.lanes import (
    convert,
    count_bits,
    item,
    load,
    lowest_bit,
    magnitude,
    splat,
    store,
    to_bits,
    where,
)
from polars_tsp._kernels.relief import TILE
from polars_tsp._kernels.relief.differences import Imputation, Ramps, fill_differences

ROWS_AT_ONCE = 128
_LANES = 32
_TARGETS_AT_ONCE = 16


class Grid(NamedTuple):
    """The table in whole steps, `full` of which make a difference of 1."""

    steps: NDArray[np.int16]
    """Panels × features × ROWS_AT_ONCE rows, in class order."""
    free: NDArray[np.int16]
    """By feature, the steps that count as no difference."""
    most: NDArray[np.int16]
    """Those from which it is whole."""
    full: int
    rows: NDArray[np.int32]
    """The row at each place of `steps`."""
    places: NDArray[np.int64]
    """The place of each row."""
    class_starts: NDArray[np.int64]


@borrowing_kernel
def fill_steps(
    values: Reals, least: Reals, scales: Reals, rows: NDArray[np.int64], steps: NDArray[np.int16]
) -> None:
    """`Grid.steps` from features × rows."""
    for f in range(len(values)):
        column, origin, scale = values[f], least[f], scales[f]
        for panel in range(len(steps)):
            some, out = rows[panel * ROWS_AT_ONCE :], steps[panel, f]
            for lane in range(min(ROWS_AT_ONCE, len(some))):
                out[lane] = np.int16((item(column, item(some, lane)) - origin) * scale)


@kernel
def list_nearby(grid: Grid, targets: NDArray[np.int64], k: int, nearby: NDArray[np.int32]) -> int:
    """List for each target the rows that could be among a class's k + 1 nearest, or equal to it.

    Returns the longest list's length, or 0 if one does not fit. Lists are padded with the target.
    """
    n_features, width = grid.steps.shape[1], len(grid.steps) * ROWS_AT_ONCE
    error = 3 * n_features // 2 + 2
    measured = np.zeros((_TARGETS_AT_ONCE, width + _LANES), np.int32)
    longest = 0
    for t in range(len(targets)):
        if t % _TARGETS_AT_ONCE == 0:
            _measure(grid, targets[t : t + _TARGETS_AT_ONCE], measured)
        rough, size = measured[t % _TARGETS_AT_ONCE], 0
        for c in range(len(grid.class_starts) - 1):
            start, stop = grid.class_starts[c], grid.class_starts[c + 1]
            reach = _reach(rough, start, stop, k + 1, error, n_features * grid.full) + 2 * error
            for first in range(start, stop, _LANES):
                within = _within(rough, first, stop, reach)
                if size + count_bits(within) > nearby.shape[1]:
                    return 0
                while within:
                    nearby[t, size] = grid.rows[first + lowest_bit(within)]
                    within &= within - 1
                    size += 1
        nearby[t, size:] = targets[t]
        longest = max(longest, size)
    return longest


@inlined
def _measure(grid: Grid, targets: NDArray[np.int64], rough: NDArray[np.int32]) -> None:
    """Panel by panel, which stays in the nearest cache. Sums of 16 bits wrap round and back."""
    steps, n_features, run = grid.steps, grid.steps.shape[1], 0xFFFF // grid.full
    own = np.empty((len(targets), n_features), np.int16)
    for t in range(len(targets)):
        panel, lane = divmod(grid.places[targets[t]], ROWS_AT_ONCE)
        for f in range(n_features):
            own[t, f] = steps[panel, f, lane]
        for row in range(rough.shape[1]):
            rough[t, row] = 0
    for first in range(0, n_features, run):
        stop, free = min(first + run, n_features), 0
        for f in range(first, stop):
            free += grid.free[f]
        for panel in range(len(steps)):
            for t in range(len(targets)):
                part = splat(np.int16(-free), ROWS_AT_ONCE)
                for f in range(first, stop):
                    cells = load(steps, (panel * n_features + f) * ROWS_AT_ONCE, ROWS_AT_ONCE)
                    gap = magnitude(cells - splat(item(own, t * n_features + f), ROWS_AT_ONCE))
                    least = splat(item(grid.free, f), ROWS_AT_ONCE)
                    most = splat(item(grid.most, f), ROWS_AT_ONCE)
                    gap = where(gap > least, gap, least)
                    part = part + where(gap > most, most, gap)
                at = t * rough.shape[1] + panel * ROWS_AT_ONCE
                store(rough, at, load(rough, at, ROWS_AT_ONCE) + convert(part, np.int32))


@inlined
def _reach(
    rough: NDArray[np.int32], start: int, stop: int, wanted: int, error: int, most: int
) -> int:
    """A distance within which `wanted` rows lie that are surely no duplicates, else `most`."""
    needed, low, high = wanted + _count_within(rough, start, stop, error), 0, most
    while high - low > error // 2:
        middle = (low + high) // 2
        enough = _count_within(rough, start, stop, middle) >= needed
        low, high = (low, middle) if enough else (middle, high)
    return high


@inlined
def _count_within(rough: NDArray[np.int32], start: int, stop: int, bound: int) -> int:
    count = 0
    for first in range(start, stop, _LANES):
        count += count_bits(_within(rough, first, stop, bound))
    return count


@inlined
def _within(rough: NDArray[np.int32], first: int, stop: int, bound: int) -> int:
    """A bit for each place from `first` on, and before `stop`, that is no farther than `bound`."""
    near = to_bits(splat(np.int32(bound), _LANES) >= load(rough, first, _LANES))
    return int(near & (1 << min(stop - first, _LANES)) - 1)


@kernel
def fill_nearby_distances(
    tiles: Reals,
    n_features: int,
    ramps: Ramps,
    imputation: Imputation,
    targets: NDArray[np.int64],
    nearby: NDArray[np.int32],
    distances: Reals,
) -> None:
    """Add to `distances`, shaped like `nearby`, each feature's difference in turn."""
    differences = np.empty(tiles.shape[1] * TILE)
    for tile in range(len(tiles)):
        for t in range(len(targets)):
            size = nearby.shape[1]
            while size and nearby[t, size - 1] == targets[t]:
                size -= 1
            rows = nearby[t, :size]
            fill_differences(tiles, tile, ramps, imputation, targets[t], rows, differences)
            for i in range(0, size, 4):  # Four sums at a time hide the latency of each.
                i1, i2, i3 = min(i + 1, size - 1), min(i + 2, size - 1), min(i + 3, size - 1)
                a, b, c, d = distances[t, i], distances[t, i1], distances[t, i2], distances[t, i3]
                for f in range(min(TILE, n_features - tile * TILE)):
                    a += item(differences, item(rows, i) * TILE + f)
                    b += item(differences, item(rows, i1) * TILE + f)
                    c += item(differences, item(rows, i2) * TILE + f)
                    d += item(differences, item(rows, i3) * TILE + f)
                distances[t, i], distances[t, i1], distances[t, i2], distances[t, i3] = a, b, c, d


@borrowing_kernel
def place_nearby(
    nearby: NDArray[np.int32], listed: Reals, order: NDArray[np.int64], distances: Reals
) -> bool:
    """Put the `listed` distances at their rows, and turn `order` into rows. Fails on a tie."""
    for t in range(len(nearby)):
        before = 0.0
        for i in range(nearby.shape[1]):
            place = np.uint64(order[t, i])
            distance = listed[t, place]
            if distance > 0 and distance == before:
                return False
            order[t, i] = row = nearby[t, place]
            distances[t, np.uint32(row)] = before = distance
    return True
