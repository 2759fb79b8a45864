"""praznik's numbering of pairs (ab, ac, bc, ad, … from 1) and its seeded sample of them."""

import math

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.r_random import RStream


def members(numbers: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The positions, from 0, of each numbered pair's first and second feature."""
    second = ((1 + np.sqrt(8 * numbers - 7)) // 2).astype(np.int64)
    return numbers - 1 - second * (second - 1) // 2, second


def sample_numbers(n_pairs: int, size: int, stream: RStream) -> NDArray[np.int64]:
    """Reservoir sampling by Li's Algorithm L, which skips ahead and never lists the pairs."""
    reservoir = np.arange(1, size + 1, dtype=np.int64)
    number = size
    chance = math.exp(math.log(stream.uniform()) / size)
    while 0 < 1 - chance < 1:
        number += math.floor(math.log(stream.uniform()) / math.log(1 - chance)) + 1
        if number > n_pairs:
            break
        reservoir[stream.index(size)] = number
        chance *= math.exp(math.log(stream.uniform()) / size)
    return reservoir
