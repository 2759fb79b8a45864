"""Ranks and orders within samples."""

import numpy as np
from numpy.typing import NDArray


def fractional_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Average ranks within each row, from 0 to 1, and NaN where the value is."""
    ranks = np.empty(values.shape)
    for row, out in zip(np.ascontiguousarray(values), ranks, strict=True):
        _, level, sizes = np.unique(row, return_inverse=True, return_counts=True)
        out[:] = (np.cumsum(sizes) - sizes / 2)[level]
    missing = np.isnan(values)
    return np.where(missing, np.nan, ranks / np.maximum((~missing).sum(axis=1, keepdims=True), 1))
