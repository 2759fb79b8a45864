"""Weighted sums over a tile of features, held in vector registers.

Each lane adds its terms in order, so every CPU gives the same bits.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import helper, inlined
from polars_tsp._kernels.lanes import from_bits, item, load, splat, store, where
from polars_tsp._kernels.relief import TILE

_CACHE_LINE = 64


@helper
def aligned_empty(size: int) -> Reals:
    """An empty array whose vectors do not straddle cache lines."""
    room = np.empty(size + _CACHE_LINE // 8)
    skip = -np.int64(room.ctypes.data) % _CACHE_LINE // 8
    return room[skip : skip + size]


@inlined
def sum_rows(
    tile: Reals, rows: NDArray[np.int32], weights: Reals, start: int, stop: int, sums: Reals
) -> None:
    """`sums[f]` = Σ `weights[i] * tile[rows[i] * TILE + f]`, for flat i from `start` to `stop`."""
    total = splat(0.0, TILE)
    for i in range(start, stop):
        total = total + splat(item(weights, i), TILE) * load(tile, item(rows, i) * TILE, TILE)
    store(sums, 0, total)


@inlined
def sum_bits(words: NDArray[np.uint32], weights: Reals, count: int, sums: Reals) -> None:
    """`sums[f]` = Σ `weights[i]` where `words[i]` has bit f, for the first `count` of them."""
    total = splat(0.0, TILE)
    for i in range(count):
        total = where(from_bits(words[i], TILE), total + splat(weights[i], TILE), total)
    store(sums, 0, total)


@inlined
def add_mean(list_sums: Reals, factor: float, tolerance: float, sums: Reals, at: int) -> None:
    """Add `factor` × a tile of `list_sums` from the flat position `at`, where over `tolerance`."""
    own = load(list_sums, 0, TILE)
    means = where(own > splat(tolerance, TILE), splat(factor, TILE) * own, splat(0.0, TILE))
    store(sums, at, load(sums, at, TILE) + means)
