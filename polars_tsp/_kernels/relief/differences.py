"""How much two rows differ, on one feature and on all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import helper, inlined, kernel
from polars_tsp._kernels.lanes import (
    HAS_AVX512,
    Lanes,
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

_TARGETS_IN_CACHE = 4
_LANES = TILE if HAS_AVX512 else 8  # As many as stay in registers.


class Ramps(NamedTuple):
    """By feature: a gap up to `low` counts 0, one from `high` counts 1, and `slope` joins them."""

    low: Reals
    high: Reals
    slope: Reals


class Imputation(NamedTuple):
    """The differences that stand in where a value is missing. All empty if none is."""

    cells: NDArray[np.int32]
    """Features × rows. Each feature has its own run of cells, the last for its missing values."""
    mismatch: Reals
    """Classes × cells: the chance that a missing value of that class lies outside the cell."""
    classes: NDArray[np.int32]
    missing_rows: NDArray[np.int64]
    """Those of feature f run from `missing_starts[f]` to `missing_starts[f + 1]`."""
    missing_starts: NDArray[np.int64]


@inlined
def ramp(gap: float, low: float, high: float, slope: float) -> float:
    """The difference for a gap between two values; 0 for NaN."""
    partial = (gap - low) * slope if gap > low else 0.0
    return 1.0 if gap >= high else partial


@inlined
def _ramps(gap: Lanes, low: Lanes, high: Lanes, slope: Lanes, zero: Lanes, one: Lanes) -> Lanes:
    return where(gap >= high, one, where(gap > low, (gap - low) * slope, zero))


@kernel
def fill_mismatch(
    cells: NDArray[np.int32],
    cell_starts: NDArray[np.int64],
    classes: NDArray[np.int32],
    mismatch: Reals,
) -> None:
    """Fill `Imputation.mismatch`, which comes as zeros."""
    for f in range(len(cells)):
        for row in range(len(classes)):
            mismatch[classes[row], cells[f, row]] += 1
        first, missing = cell_starts[f], cell_starts[f + 1] - 1
        for c in range(len(mismatch)):
            total, both_alike = 0.0, 0.0
            for cell in range(first, missing):
                total += mismatch[c, cell] + 1
            for cell in range(first, missing):
                share = (mismatch[c, cell] + 1) / total
                mismatch[c, cell] = 1 - share
                both_alike += share * share
            mismatch[c, missing] = 1 - both_alike


@kernel
def add_distances(
    values: Reals,
    features: NDArray[np.int64],
    ramps: Ramps,
    imputation: Imputation,
    targets: NDArray[np.int64],
    distances: Reals,
) -> None:
    """Add to targets × rows the differences on `features`, in that order, which decides ties."""
    cells, mismatch, classes, missing_rows, missing_starts = imputation
    n_rows, all_or_nothing = values.shape[1], np.empty(len(values), np.bool_)
    for f in features:
        all_or_nothing[f] = 0 < ramps.high[f] <= 1 and _are_whole(values[f])
    for first in range(0, len(targets), _TARGETS_IN_CACHE):
        for f in features:
            low, high, slope = ramps.low[f], ramps.high[f], ramps.slope[f]
            for t in range(first, min(first + _TARGETS_IN_CACHE, len(targets))):
                own = values[f, targets[t]]
                if np.isnan(own):
                    own_class = classes[targets[t]]
                    for row in range(n_rows):
                        distances[t, row] += mismatch[own_class, np.uint32(cells[f, row])]
                    continue
                if all_or_nothing[f]:
                    for row in range(n_rows):
                        distances[t, row] += 1.0 if abs(own - values[f, row]) > 0 else 0.0
                else:
                    for row in range(n_rows):
                        distances[t, row] += ramp(abs(own - values[f, row]), low, high, slope)
                if len(cells):
                    own_cell = cells[f, targets[t]]
                    for i in range(missing_starts[f], missing_starts[f + 1]):
                        other = np.uint64(missing_rows[np.uint64(i)])
                        distances[t, other] += mismatch[np.uint32(classes[other]), own_cell]


@inlined
def _are_whole(values: Reals) -> bool:
    for value in values:  # noqa: SIM110 (numba has no generators here)
        if value > np.floor(value):
            return False
    return True


@helper
def fill_differences(
    tiles: Reals,
    tile: int,
    ramps: Ramps,
    imputation: Imputation,
    target: int,
    rows: NDArray[np.int32],
    differences: Reals,
) -> None:
    """Set `differences[row * TILE + f]` for `rows`; `tiles` is tiles × rows × TILE features."""
    low, high = load(ramps.low, tile * TILE, TILE), load(ramps.high, tile * TILE, TILE)
    slope, zero, one = load(ramps.slope, tile * TILE, TILE), splat(0.0, TILE), splat(1.0, TILE)
    cells, mismatch, classes = imputation.cells, imputation.mismatch, imputation.classes
    first_row = tile * tiles.shape[1]
    own = load(tiles, (first_row + target) * TILE, TILE)
    for row in rows:
        gap = magnitude(own - load(tiles, (first_row + row) * TILE, TILE))
        store(differences, row * TILE, _ramps(gap, low, high, slope, zero, one))
        missing = to_bits(gap >= zero) ^ (2**TILE - 1) if len(cells) else 0
        while missing:
            f = lowest_bit(missing)
            missing &= missing - 1
            unknown, other = (target, row) if np.isnan(tiles[tile, target, f]) else (row, target)
            differences[row * TILE + f] = mismatch[classes[unknown], cells[tile * TILE + f, other]]


@inlined
def sum_differences(
    tiles: Reals,
    tile: int,
    ramps: Ramps,
    imputation: Imputation,
    target: int,
    rows: NDArray[np.int32],
    weights: Reals,
    start: int,
    stop: int,
    sums: Reals,
) -> None:
    """`sum_rows` of `fill_differences`, without storing the differences."""
    cells, classes = imputation.cells, imputation.classes
    zero, one = splat(0.0, _LANES), splat(1.0, _LANES)
    for lane in range(0, TILE, _LANES):
        f, first = tile * TILE + lane, tile * tiles.shape[1] * TILE + lane
        low, high = load(ramps.low, f, _LANES), load(ramps.high, f, _LANES)
        slope, own = load(ramps.slope, f, _LANES), load(tiles, first + target * TILE, _LANES)
        total, straight = zero, not to_bits((low > zero) | (splat(np.inf, _LANES) > high))
        if straight and not len(cells):  # MultiSURF's long lists repay a loop without branches.
            for i in range(start, stop):
                gap = magnitude(own - load(tiles, first + item(rows, i) * TILE, _LANES))
                total = total + splat(item(weights, i), _LANES) * (gap * slope)
            store(sums, lane, total)
            continue
        present, filled_for = to_bits(own >= own), -1
        for i in range(start, stop):
            row = item(rows, i)
            gap = magnitude(own - load(tiles, first + row * TILE, _LANES))
            difference = _ramps(gap, low, high, slope, zero, one)
            if len(cells):
                # Until the end, `sums` holds the stand-ins for the gaps of one class.
                if item(classes, row) != filled_for and to_bits(gap >= zero) != present:
                    filled_for = item(classes, row)
                    for j in range(min(_LANES, len(cells) - f)):
                        sums[lane + j] = _stand_in(imputation, f + j, row, target)
                difference = where(gap >= zero, difference, load(sums, lane, _LANES))
            total = total + splat(item(weights, i), _LANES) * difference
        store(sums, lane, total)
        missing = present ^ (2**_LANES - 1)
        while missing:
            j, imputed = lowest_bit(missing), 0.0
            missing &= missing - 1
            for i in range(start, stop):
                imputed += item(weights, i) * _stand_in(imputation, f + j, target, item(rows, i))
            sums[lane + j] = imputed


@inlined
def _stand_in(imputation: Imputation, f: int, unknown: int, other: int) -> float:
    """The difference on feature f of a row whose value is `unknown` from an `other` row."""
    cells, mismatch, classes = imputation.cells, imputation.mismatch, imputation.classes
    cell = item(cells, f * len(classes) + other)
    return float(item(mismatch, item(classes, unknown) * mismatch.shape[1] + cell))
