"""From numbers to a few categories, and from those to bits."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.information import MOST_BINS
from polars_tsp._kernels.jit import helper, inlined, kernel
from polars_tsp._kernels.lanes import count_bits, load, splat, store, to_bits, where

_LANES = 8
_ROWS_A_BIN = 3
_HUGE = 1e300
_TINY = 1e-14


@kernel
def fill_codes(values: Reals, whole: NDArray[np.bool_], codes: NDArray[np.int8]) -> int:
    """Code columns × rows from 0, and NaN as −1. Returns the first infinite column, else −1.

    A `whole` column of few values gets their ranks. Others get bins, and `whole` becomes false.
    """
    levels = np.empty(MOST_BINS)
    for column in range(len(values)):
        whole[column] = whole[column] and _rank(values[column], levels, codes[column])
        if not (whole[column] or _bin(values[column], codes[column])):
            return column
    return -1


@helper
def _rank(values: Reals, levels: Reals, codes: NDArray[np.int8]) -> bool:
    """Fails if the values are more than `levels` holds."""
    for i in range(MOST_BINS):
        levels[i] = np.nan
    count = 0
    for value in values:
        seen = np.isnan(value)
        for i in range(MOST_BINS):
            seen |= levels[i] == value
        if not seen:
            if count == MOST_BINS:
                return False
            levels[count] = value
            count += 1
    for row in range(len(values)):
        codes[row] = -1
    for level in levels[:count]:
        for row in range(len(values)):
            codes[row] += values[row] >= level
    return True


@inlined
def _extent(values: Reals) -> tuple[float, float, int]:
    """The least and greatest value, and how many there are. LLVM will not vectorise this itself."""
    lows, highs, count = splat(np.inf, _LANES), splat(-np.inf, _LANES), 0
    whole = len(values) - len(values) % _LANES
    for row in range(0, whole, _LANES):
        some = load(values, row, _LANES)
        lows, highs = where(lows > some, some, lows), where(some > highs, some, highs)
        count += count_bits(to_bits(some >= some))
    ends, low, high = np.empty((2, _LANES)), np.inf, -np.inf
    store(ends, 0, lows)
    store(ends, _LANES, highs)
    for lane in range(_LANES):
        low, high = min(low, ends[0, lane]), max(high, ends[1, lane])
    for value in values[whole:]:
        if not np.isnan(value):
            low, high, count = min(low, value), max(high, value), count + 1
    return low, high, count


@helper
def _bin(values: Reals, codes: NDArray[np.int8]) -> bool:
    """Fails on an infinite value."""
    low, high, count = _extent(values)
    if low == -np.inf or high == np.inf:
        return False
    n_bins = float(min(max(count // _ROWS_A_BIN, 2), MOST_BINS))
    # praznik's own rule, quirks included: a range that ends at 0 is not widened.
    if _TINY < abs(low) < _HUGE and _TINY < abs(high) < _HUGE:
        low -= (high - low) / 1000
        high += (high - low) / 1000
    # Halving is exact, and keeps a range as wide as the doubles from overflowing.
    shrink = 0.5 if np.isinf(high - low) else 1.0
    low, width = low * shrink, high * shrink - low * shrink if high > low else 1.0
    for row in range(len(values)):
        place = (values[row] * shrink - low) / width * n_bins
        place = n_bins - 1 if place > n_bins - 1 else place
        codes[row] = np.int32(place if place >= 0 else -1.0)
    return True


@kernel
def fill_planes(codes: NDArray[np.int8], planes: NDArray[np.uint64]) -> None:
    """From columns × rows, padded with −1 to whole words, to categories × words × columns."""
    n_planes, n_words, n_columns = planes.shape
    for column in range(n_columns):
        for word in range(n_words):
            some, above = load(codes, (column * n_words + word) * 64, 64), 0
            for level in range(n_planes - 1, -1, -1):
                from_here = to_bits(some >= splat(np.int8(level), 64))
                planes[level, word, column], above = from_here ^ above, from_here
