"""praznik's equal-width bins."""

import numpy as np
from numpy.typing import NDArray

MOST_BINS = 10

_ROWS_A_BIN = 3
_HUGE = 1e300
_TINY = 1e-14


def praznik_bins(values: NDArray[np.float64]) -> NDArray[np.int32]:
    """The bin, from 0, of each value of a vector, or of each column of rows × columns.

    A column is binned over the values that it has, and NaN gets −1. Bins can be empty.

    >>> praznik_bins(np.array([0.5, 1.0, 4.0, 5.5, 8.0, 9.5])).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    missing = np.isnan(values)
    n_bins = np.clip(np.count_nonzero(~missing, axis=0) // _ROWS_A_BIN, 2, MOST_BINS)
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    # praznik's own rule, quirks included: a range that ends at 0 is not widened.
    widen = _is_ordinary(low) & _is_ordinary(high)
    with np.errstate(invalid="ignore", over="ignore"):
        low = np.where(widen, low - (high - low) / 1000, low)
        high = np.where(widen, high + (high - low) / 1000, high)
        # Halving is exact, and keeps a range as wide as the doubles from overflowing.
        shrink = np.where(np.isinf(high - low), 0.5, 1.0)
        share = (values * shrink - low * shrink) / (high * shrink - low * shrink)
    bins = np.fmin(np.fmax(share * n_bins, 0), n_bins - 1)
    return np.where(missing, -1, bins).astype(np.int32)


def _is_ordinary(end: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (np.abs(end) > _TINY) & (np.abs(end) < _HUGE)
