"""Small regression models, on arrays.

Sums go through `einsum` rather than BLAS, whose last bits can depend on its number of threads.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.float64]
Strata: TypeAlias = NDArray[np.int32]

NO_RIDGE = 1e-9
"""Leaves a fit as it is, but keeps it finite where a predictor separates the outcomes."""


def sum_by(values: Reals, codes: Strata) -> Reals:
    """Sums over the last axis for each code. Codes count from 0, and all occur."""
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return np.add.reduceat(values[..., order], starts, axis=-1)
