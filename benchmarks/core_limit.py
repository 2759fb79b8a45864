"""The most that one core can compare and count, or add by bits, with all values at hand."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from benchmarks.measure import timed_once
from polars_tsp._kernels.lanes import aligned_zeros, count_where, load, splat, store
from polars_tsp._kernels.search.bitplanes import CHUNK, WORDS, add_rows
from polars_tsp._kernels.search.tiles import PANEL

_TRIES = 30
_ROUNDS = 2 * 10**7
_COUNTERS = 6


def comparisons_a_second() -> float:
    values = np.arange(_COUNTERS * PANEL, dtype=np.int16)
    loop = njit(_compare_in_registers)
    ones = np.ones_like(values)
    # A limit is the best that the core does, not the usual.
    best = min(timed_once(lambda: loop(values, ones, _ROUNDS)).seconds for _ in range(_TRIES))
    return _ROUNDS * _COUNTERS * PANEL / best


def additions_a_second() -> float:
    """Rows × labelings, from the first-level cache, in one long list."""
    members, sums = aligned_zeros((64, WORDS), np.int64), aligned_zeros((8, WORDS), np.int64)
    rows, loop = np.arange(2048, dtype=np.int32) % 64 * WORDS, njit(_add_again)
    best = min(timed_once(lambda: loop(members, rows, sums, 10**4)).seconds for _ in range(_TRIES))
    return 10**4 * len(rows) * CHUNK / best


def _add_again(
    members: NDArray[np.int64], rows: NDArray[np.int32], sums: NDArray[np.int64], rounds: int
) -> None:
    for _ in range(rounds):
        add_rows(members, rows, (0, len(rows)), sums, (0, 0), len(sums))


def _compare_in_registers(values: NDArray[np.int16], units: NDArray[np.int16], rounds: int) -> None:
    a, b, c = load(values, 0, PANEL), load(values, PANEL, PANEL), load(values, 2 * PANEL, PANEL)
    d, e = load(values, 3 * PANEL, PANEL), load(values, 4 * PANEL, PANEL)
    f, moving = load(values, 5 * PANEL, PANEL), load(values, 1, PANEL)
    ones = load(units, 0, PANEL)
    c0 = c1 = c2 = c3 = c4 = c5 = splat(np.int16(0), PANEL)
    for _ in range(rounds):
        moving = moving + a  # Keeps the compiler from lifting the comparisons out of the loop.
        c0, c1 = count_where(c0, a > moving, ones), count_where(c1, b > moving, ones)
        c2, c3 = count_where(c2, c > moving, ones), count_where(c3, d > moving, ones)
        c4, c5 = count_where(c4, e > moving, ones), count_where(c5, f > moving, ones)
    store(values, 0, c0 + c1 + c2 + c3 + c4 + c5)
