"""The class counts on a pair's side with which its information stays under a cutoff.

Information is convex in the counts, so what lies between accepted counts is accepted too. Two
classes have `ranges`, and more have `parabolas`. Each is compiled only for a table that needs it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, inlined
from polars_tsp._kernels.search.batches import Batch

Totals = tuple[int, int, int]  # The complete rows, those on the side and those in the class.


class Acceptance(NamedTuple):
    x_log_x: NDArray[np.int64]
    class_sizes: NDArray[np.int64]
    n_rows: int
    cutoff: float
    """In the units of `x_log_x`, and lowered for their rounding."""
    keys: NDArray[np.int64]
    """For a power of two of entries, which side each is for, or 0."""


def fill_entry(region: Any, size: int, missing: int, entry: int) -> None:
    """Work out what a side of so many rows accepts. A region has an `acceptance`."""
    raise NotImplementedError


def bound_sides(region: Any, batch: Batch, slot: int) -> bool:
    """Give a pair's sides their bounds, if those say all."""
    raise NotImplementedError


def words_not_accepted(region: Any, batch: Batch, slot: int, words: int, depth: int) -> int:
    """Those of `words` that are not accepted whole, as bits."""
    raise NotImplementedError


@inlined
def find_entry(region: Any, size: int, missing: int) -> int:
    """The entry for a side of so many rows. It lasts until the next call."""
    keys, key = region.acceptance.keys, missing * (region.acceptance.n_rows + 1) + size + 1
    entry = key & len(keys) - 1
    if keys[entry] != key:
        keys[entry] = key
        fill_entry(region, size, missing, entry)
    return int(entry)


@helper
def last_accepted(acceptance: Acceptance, totals: Totals, up: int) -> tuple[int, int]:
    """Going `up` or down from the expected count: the last accepted one, and the next there is."""
    rows, side, members = totals
    # Just short of the first count to try, so that an end with no such count stays empty.
    inside = side * members // rows + 1 - up
    last = min(side, members) if up else max(side + members - rows, 0)
    beyond = outside = last + 2 * up - 1
    while (beyond - inside) * (2 * up - 1) > 1:
        count = (inside + beyond) >> 1
        if term(acceptance, totals, count) < acceptance.cutoff:
            inside = count
        else:
            beyond = count
    return inside, last if beyond == outside else beyond


@helper
def term(acceptance: Acceptance, totals: Totals, count: int) -> float:
    """With two classes the information, times the rows; with more, the class's term of it."""
    f, (rows, side, members) = acceptance.x_log_x, totals
    units = f[count] + f[members - count] - f[members]
    if len(acceptance.class_sizes) == 2:
        units += f[side - count] + f[rows - members - side + count] - f[rows - members]
        return float(units - f[side] - f[rows - side] + f[rows])
    units -= count * (f[side] // max(side, 1)) - members * (f[rows] // rows)
    return float(units - (members - count) * (f[rows - side] // max(rows - side, 1)))
