"""One labeling's neighbours in a table with missing values, from distances that are nearly exact.

Only the imputed differences depend on the labeling. Adding them last changes a distance by
rounding alone, so rows that lie further apart than that rounding keep their order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import inlined, kernel
from polars_tsp._kernels.lanes import (
    count_bits,
    item,
    load,
    lowest_bit,
    splat,
    store,
    to_bits,
    where,
)
from polars_tsp._kernels.relief.differences import Imputation
from polars_tsp._kernels.relief.neighbours import Neighbours

LANES = 32
"""Rows are padded to a multiple of this."""
_MOST_HALVINGS = 24


class Gaps(NamedTuple):
    """The features that row r lacks are `features[starts[r] : starts[r + 1]]`."""

    features: NDArray[np.int64]
    starts: NDArray[np.int64]


@kernel
def fill_stand_ins(imputation: Imputation, stand_ins: Reals) -> None:
    """Classes × features × rows: how much a missing value of that class differs from the row's."""
    cells, mismatch = imputation.cells, imputation.mismatch
    for c in range(len(mismatch)):
        for f in range(len(cells)):
            for row in range(cells.shape[1]):
                stand_ins[c, f, row] = mismatch[c, np.uint32(cells[f, row])]


@kernel
def fill_imputed_distances(
    known: Reals,
    gaps: Gaps,
    stand_ins: Reals,
    classes: NDArray[np.int32],
    targets: NDArray[np.int64],
    distances: Reals,
) -> None:
    """Targets × rows: the `known` distances, plus the stand-ins for the gaps of either row."""
    (n_classes, n_features, width), (features, starts) = stand_ins.shape, gaps
    own, theirs = np.zeros((n_classes, n_features, LANES)), np.zeros((width, LANES))
    for first in range(0, len(targets), LANES):
        count = min(LANES, len(targets) - first)
        for c in range(n_classes):
            for f in range(n_features):
                for t in range(count):
                    own[c, f, t] = stand_ins[c, f, np.uint64(targets[first + t])]
            for t in range(count):  # Where both lack a value, the target's class decides.
                for i in range(starts[targets[first + t]], starts[targets[first + t] + 1]):
                    own[c, features[i], t] = 0
        for row in range(len(classes)):
            total, offset = splat(0.0, LANES), classes[row] * n_features
            for i in range(starts[row], starts[row + 1]):
                total = total + load(own, (offset + item(features, i)) * LANES, LANES)
            store(theirs, row * LANES, total)
        for t in range(count):
            target = targets[first + t]
            offset, at = classes[target] * n_features, (first + t) * width
            for row in range(0, width, LANES):
                total = load(known, target * width + row, LANES)
                for i in range(starts[target], starts[target + 1]):
                    total = total + load(
                        stand_ins, (offset + item(features, i)) * width + row, LANES
                    )
                store(distances, at + row, total)
        for start in range(0, width, LANES):
            for t in range(first, first + count):
                for row in range(start, start + LANES):
                    distances[t, np.uint64(row)] += item(theirs, row * LANES + t - first)
        for t in range(first, first + count):
            distances[t, targets[t]] = 0


@kernel
def list_distinct(
    distances: Reals, barred: Reals, k: int, farthest: float, error: float, found: Neighbours
) -> NDArray[np.bool_]:
    """List each class's k nearest rows at a distance over 0, and tell which targets are in doubt.

    They are if two of the k + 1 nearest lie within `error`. `barred` (classes × rows) is 0 for the
    rows of a class and infinite for the others.
    """
    width, doubtful = distances.shape[1], np.zeros(len(distances), np.bool_)
    own, minima = np.empty(width), np.empty(min(width, -(-2 * (k + 1) // LANES) * LANES))
    near, rows = np.empty(width + LANES), np.empty(width, np.int32)
    ordered, ordered_rows = np.empty(k + 2), np.empty(k + 2, np.int32)
    zero, never = splat(0.0, LANES), splat(np.inf, LANES)
    for t in range(len(distances)):
        for c in range(len(barred)):
            for first in range(0, len(minima), LANES):
                least = never
                for row in range(first, width, len(minima)):
                    some = load(distances, t * width + row, LANES)
                    some = where(some > zero, some + load(barred, c * width + row, LANES), never)
                    store(own, row, some)
                    least = where(least > some, some, least)
                store(minima, first, least)
            # As many rows as minima lie within any bound, and few more.
            bound, size = splat(_bound(minima, k + 1, farthest), LANES), 0
            for first in range(0, width, LANES):
                within = to_bits(bound >= load(own, first, LANES))
                while within:
                    row = first + lowest_bit(within)
                    near[np.uint64(size)], rows[np.uint64(size)] = item(own, row), row
                    within &= within - 1
                    size += 1
            store(near, size, never)
            for i in range(k + 1):
                ordered[i] = np.nan  # Equal rows get one place, and leave the next like this.
            for i in range(size):
                place = np.uint64(min(_count_below(near, size, near[i]), k + 1))
                ordered[place], ordered_rows[place] = near[i], rows[i]
            for i in range(1, min(size, k + 1)):
                doubtful[t] |= not ordered[i] - ordered[i - 1] > error
            found.counts[t, 0, c] = count = 0 if doubtful[t] else min(size, k)
            for i in range(count):
                found.rows[t, 0, np.uint64(found.starts[c] + i)] = ordered_rows[i]
    return doubtful


@inlined
def _bound(values: Reals, wanted: int, farthest: float) -> float:
    """A distance below which `wanted` of the values lie, or few more; else `farthest`."""
    low, high = 0.0, farthest
    for _ in range(_MOST_HALVINGS):
        middle = (low + high) / 2
        count = _count_below(values, len(values), middle)
        low, high = (low, middle) if count >= wanted else (middle, high)
        if wanted <= count <= wanted + 2:
            break
    return high


@inlined
def _count_below(values: Reals, size: int, bound: float) -> int:
    count = 0
    for first in range(0, size, LANES):
        count += count_bits(to_bits(splat(bound, LANES) > load(values, first, LANES)))
    return count
