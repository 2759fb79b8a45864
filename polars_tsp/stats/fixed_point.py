"""Entropy terms as integers, whose sums are exact in any order."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

_INTEGER_BITS = 63


@lru_cache(maxsize=2)
def entropy_weights(n_rows: int) -> tuple[NDArray[np.int64], int]:
    """c ln c for each count, in whole units of 1 / `unit`.

    Only the logarithms of primes are rounded, and the others are their sums. So ln ab is exactly
    ln a + ln b: scores that are equal on paper are equal here, and independence gives exactly 0.
    """
    unit = unit_for(n_rows * math.log(n_rows + 1))
    logarithms = np.zeros(n_rows + 1, np.int64)
    for number in range(2, n_rows + 1):
        if logarithms[number] == 0:  # No smaller prime divides it.
            power, logarithm = number, round(math.log(number) * unit)
            while power <= n_rows:
                logarithms[power::power] += logarithm
                power *= number
    return np.arange(n_rows + 1) * logarithms, unit


def unit_for(largest: float) -> int:
    """The finest power of two in which sums up to `largest` fit an integer."""
    return 1 << (_INTEGER_BITS - math.ceil(math.log2(largest + 1)))
