"""Array types, and sums over codes.

Sums go through `einsum` rather than BLAS, whose last bits can depend on its number of threads.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Codes: TypeAlias = NDArray[np.int32]
"""A category for each row: from 0, or −1 where it is missing."""
Mask: TypeAlias = NDArray[np.bool_]
Strata: TypeAlias = NDArray[np.int32]

NO_RIDGE = 1e-9
"""Leaves a fit as it is, but keeps it finite where a predictor separates the outcomes."""


def sum_by(values: Reals, codes: Strata) -> Reals:
    """Sums over the last axis for each code. Codes count from 0, and all occur."""
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return np.add.reduceat(values[..., order], starts, axis=-1)


def codes_of(*columns: NDArray[Any]) -> Strata:
    """A number for each distinct row of some columns, in order of first appearance."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        joined = codes * len(column) + np.unique(column, return_inverse=True)[1]
        _, first, which = np.unique(joined, return_index=True, return_inverse=True)
        codes = np.argsort(np.argsort(first))[which]
    return codes.astype(np.int32)


def varies_within(codes: Strata, values: NDArray[Any]) -> NDArray[np.bool_]:
    """For each row, whether the rows with its code differ in their values."""
    first = np.unique(codes, return_index=True)[1]
    return np.asarray(np.bincount(codes, values != values[first][codes]) > 0)[codes]


def rounded(number: float, digits: int = 6) -> float:
    """Further digits are noise, and would differ between machines."""
    return float(f"{number:.{digits}g}")


def finite(values: Reals) -> Reals:
    """With infinite values as missing."""
    return np.where(np.isfinite(values), values, np.nan)
