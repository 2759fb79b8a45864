"""From the class counts of 64 lanes to candidates.

A lane is a pair under a labeling. A cheap vector bound sifts out nearly all lanes; the few that
pass get their exact score. Counts are int32 arrays of classes × 64 lanes: `sides[0]` counts the
rows on one side of a ≥ b, `sides[1]` those of a > b, and `totals` the rows with both values.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import borrowing_kernel, helper, inlined
from polars_tsp._kernels.lanes import convert, load, splat, store, to_bits
from polars_tsp._kernels.search.candidates import Candidates, beats

Counts = NDArray[np.int32]

LANES = 64
_AT_ONCE = 16
_FLOAT32_ERROR = 2.0**-23


class Problem(NamedTuple):
    ranks: NDArray[np.int32]
    """Columns × padded rows: twice the average rank within the row, 0 if missing."""
    labels: NDArray[np.int16]
    """Labelings × rows."""
    class_sizes: NDArray[np.int64]
    x_log_x: NDArray[np.int64]
    """x ln x in fixed point, so that sums are exact in any order."""
    units_a_nat: float
    by_margin: bool


@inlined
def fill_weights(totals: Counts, weights: NDArray[np.float32]) -> None:
    """1 / `totals`, but finite, so that an empty class adds nothing to a sum."""
    one, little = splat(np.float32(1), _AT_ONCE), splat(np.float32(1e-9), _AT_ONCE)
    for at in range(0, totals.size, _AT_ONCE):
        store(weights, at, one / (convert(load(totals, at, _AT_ONCE), np.float32) + little))


@inlined
def sift_information(
    side: Counts, totals: Counts, weights: NDArray[np.float32], limits: NDArray[np.float32]
) -> int:
    """The lanes whose χ² reaches its limit: information is at most ln(1 + χ²/n)."""
    zero = splat(np.float32(0), _AT_ONCE)
    round_up = splat(np.float32(1 + (len(side) + 8) * _FLOAT32_ERROR), _AT_ONCE)
    passed = 0
    for lane in range(0, LANES, _AT_ONCE):
        inside, rows, squares = zero, zero, zero
        for at in range(lane, side.size, LANES):
            count = convert(load(side, at, _AT_ONCE), np.float32)
            inside = inside + count
            rows = rows + convert(load(totals, at, _AT_ONCE), np.float32)
            squares = squares + count * count * load(weights, at, _AT_ONCE)
        spread = inside * (rows - inside)
        excess = (squares * round_up * rows - inside * inside) * rows
        reached = (spread > zero) & (excess >= load(limits, lane, _AT_ONCE) * spread)
        passed |= to_bits(reached) << lane
    return passed


@inlined
def _information(x_log_x: NDArray[np.int64], side: Counts, totals: Counts, lane: int) -> int:
    """The information of a lane's 2 × classes table, times its rows, in fixed point."""
    units = inside = rows = 0
    for group in range(len(side)):
        count, total = side[group, lane], totals[group, lane]
        units += x_log_x[count] + x_log_x[total - count] - x_log_x[total]
        inside += count
        rows += total
    return int(units + x_log_x[rows] - x_log_x[inside] - x_log_x[rows - inside])


@inlined
def better_order(
    problem: Problem, sides: Counts, orders: int, totals: Counts, lane: int
) -> tuple[float, bool]:
    """A lane's information, and whether it takes b ≥ a to reach it."""
    best, swap = 0, False
    for order in range(orders):
        units = _information(problem.x_log_x, sides[order], totals, lane)
        if units > best:
            best, swap = units, order == 1
    return best / problem.units_a_nat, swap


@helper
def offer(
    problem: Problem,
    floors: Candidates,
    labeling: int,
    a: int,
    b: int,
    score: float,
    to: Candidates,
) -> bool:
    """Write the candidate to `to[0]`, and tell whether it beats its labeling's floor."""
    candidate = to[0]
    candidate["labeling"], candidate["a"], candidate["b"] = labeling, a, b
    candidate["score"] = score
    candidate["margin"] = _margin(problem, labeling, a, b) if problem.by_margin else 0.0
    return bool(beats(candidate, floors[labeling]))


@borrowing_kernel
def fill_margins(problem: Problem, candidates: Candidates) -> None:
    for index in range(len(candidates)):
        pair = candidates[index]
        labeling, a, b = np.int64(pair["labeling"]), np.int64(pair["a"]), np.int64(pair["b"])
        pair["margin"] = _margin(problem, labeling, a, b)  # type: ignore[arg-type]


@helper
def _margin(problem: Problem, labeling: int, a: int, b: int) -> float:
    """The largest minus the smallest class mean of rank(a) − rank(b)."""
    top_sum = top_rows = bottom_sum = bottom_rows = 0
    for group in range(len(problem.class_sizes)):
        total, rows = rank_difference(problem, labeling, group, a, b)
        if rows and (not top_rows or total * top_rows > top_sum * rows):
            top_sum, top_rows = total, rows
        if rows and (not bottom_rows or total * bottom_rows < bottom_sum * rows):
            bottom_sum, bottom_rows = total, rows
    # One division of whole numbers: margins that are equal on paper are equal here.
    return (top_sum * bottom_rows - bottom_sum * top_rows) / (2 * top_rows * bottom_rows)


@inlined
def rank_difference(problem: Problem, labeling: int, group: int, a: int, b: int) -> tuple[int, int]:
    """Over a class's rows with both values: twice the sum of rank(a) − rank(b), and their count."""
    labels, first, second = problem.labels[labeling], problem.ranks[a], problem.ranks[b]
    total = rows = 0
    for row in range(len(labels)):
        counted = (labels[row] == np.int16(group)) & (first[row] > 0) & (second[row] > 0)
        total += np.int32(first[row] - second[row]) * counted
        rows += counted
    return total, rows
