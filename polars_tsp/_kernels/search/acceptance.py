"""The class counts on a pair's side with which its information stays under a cutoff.

Information is convex in the counts, so what lies between accepted counts is accepted too.

- Two classes: a range for the first class's count. If rows are missing, the range is for that count
  plus the class's expected share of them, and holds while its missing rows keep to a second range.
- More classes: information is a sum of one term a class, and a parabola lies above each term.
  Stairs above each parabola are coarser, but can be added up without leaving the bit planes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, inlined
from polars_tsp._kernels.search.stairs import DISTANCE_BITS, STEPS

SHARE_BITS = 3
"""The first range counts in units of 2 ** −`SHARE_BITS` rows."""

_DEVIATIONS = 4.0  # Wider, and the first range shrinks; narrower, and more labelings lie outside.

Totals = tuple[int, int, int]  # The complete rows, those on the side and those in the class.


class Acceptance(NamedTuple):
    x_log_x: NDArray[np.int64]
    class_sizes: NDArray[np.int64]
    n_rows: int
    cutoff: float
    """In the units of `x_log_x`, and lowered for their rounding."""
    keys: NDArray[np.int64]
    """For a power of two of entries, which side each is for, or 0."""
    ranges: NDArray[np.int64]
    """For each entry, the ends of both ranges, and the share with which a missing row counts."""
    parabolas: NDArray[np.float32]
    """For each entry and class, the centre and the curvature."""
    stairs: NDArray[np.int64]
    """For each entry and class, the distance at which each step starts, and last the centre."""


@inlined
def find_entry(acceptance: Acceptance, size: int, missing: int) -> int:
    """The entry for a side of so many rows. It lasts until the next call."""
    key = missing * (acceptance.n_rows + 1) + size + 1
    entry = key & len(acceptance.keys) - 1
    if acceptance.keys[entry] != key:
        acceptance.keys[entry] = key
        _fill_entry(acceptance, size, missing, entry)
    return entry


@helper
def _fill_entry(acceptance: Acceptance, size: int, missing: int, entry: int) -> None:
    sizes, rows = acceptance.class_sizes, acceptance.n_rows - missing
    if len(sizes) > 2:
        for group in range(len(sizes)):
            totals, centre, curvature = (rows, size, sizes[group]), size * sizes[group] / rows, 0.0
            # A term over the squared distance is convex as well, so it is highest at an end.
            for up in range(2):
                count = _search(acceptance, totals, up)[1]
                ratio = _term(acceptance, totals, count) / ((count - centre) * (count - centre))
                curvature = ratio if ratio > curvature else curvature
            acceptance.parabolas[entry, group, 0] = centre
            acceptance.parabolas[entry, group, 1] = curvature
            _fill_stairs(acceptance, entry, group, size, (centre, curvature))
        return
    expected = missing * sizes[0] / acceptance.n_rows
    reach = _DEVIATIONS * (expected * sizes[1] / acceptance.n_rows) ** 0.5
    fewest = max(int(expected - reach + 1), max(missing - sizes[1], 0))
    most = min(int(expected + reach), min(missing, sizes[0]))
    fewest, share = min(fewest, most), ((size << SHARE_BITS) + (rows >> 1)) // rows
    low, high = 0, acceptance.n_rows << SHARE_BITS
    for corner in range(4 if missing else 2):
        lacking, up = fewest if corner < 2 else most, corner & 1
        count = _search(acceptance, (rows, size, sizes[0] - lacking), up)[0]
        end = (count << SHARE_BITS) + share * lacking
        low, high = (low, min(high, end)) if up else (max(low, end), high)
    ranges = acceptance.ranges[entry]
    ranges[0], ranges[1], ranges[2], ranges[3], ranges[4] = low, high, fewest, most, share


@inlined
def _fill_stairs(
    acceptance: Acceptance, entry: int, group: int, size: int, parabola: tuple[float, float]
) -> None:
    """Each class starts one step up, so the cutoff holds until they have climbed `STEPS` more."""
    (centre, curvature), stairs = parabola, acceptance.stairs[entry, group]
    n_classes = len(acceptance.class_sizes)
    if group == n_classes - 1:  # It is counted by what the others have.
        centre = size - centre
    stairs[STEPS] = int(centre)
    beyond = 0.5 + abs(centre - int(centre) - 0.5)
    height = max(acceptance.cutoff, 0.0) / (n_classes + STEPS - 1)
    for step in range(STEPS):
        reach = ((step + 1) * height / curvature) ** 0.5 if curvature > 0 else 0.0
        stairs[step] = min(max(np.ceil(reach - beyond), 0.0), 2.0**DISTANCE_BITS - 1)


@helper
def _search(acceptance: Acceptance, totals: Totals, up: int) -> tuple[int, int]:
    """Going `up` or down from the expected count: the last accepted one, and the next there is."""
    rows, side, members = totals
    # Just short of the first count to try, so that an end with no such count stays empty.
    inside = side * members // rows + 1 - up
    last = min(side, members) if up else max(side + members - rows, 0)
    beyond = outside = last + 2 * up - 1
    while (beyond - inside) * (2 * up - 1) > 1:
        count = (inside + beyond) >> 1
        if _term(acceptance, totals, count) < acceptance.cutoff:
            inside = count
        else:
            beyond = count
    return inside, last if beyond == outside else beyond


@helper
def _term(acceptance: Acceptance, totals: Totals, count: int) -> float:
    """With two classes the information, times the rows; with more, the class's term of it."""
    f, (rows, side, members) = acceptance.x_log_x, totals
    units = f[count] + f[members - count] - f[members]
    if len(acceptance.class_sizes) == 2:
        units += f[side - count] + f[rows - members - side + count] - f[rows - members]
        return float(units - f[side] - f[rows - side] + f[rows])
    units -= count * (f[side] // max(side, 1)) - members * (f[rows] // rows)
    return float(units - (members - count) * (f[rows - side] // max(rows - side, 1)))
