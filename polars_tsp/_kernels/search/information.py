"""The mutual information between a ≥ b and the class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import implements, inlined
from polars_tsp._kernels.lanes import convert, load, splat, to_bits
from polars_tsp._kernels.search import AT_ONCE, LANES, Counts, Lane, Scored, Singles, scores
from polars_tsp._kernels.search.scores import SearchData, Tables

_FLOAT32_ERROR = 2.0**-23


class InformationFormula(NamedTuple):
    x_log_x: NDArray[np.int64]
    """x ln x in fixed point, so that sums are exact in any order."""
    units_a_nat: float


@implements(scores.may_pass, InformationFormula)
def _may_pass(formula: InformationFormula, tables: Tables, limits: Singles) -> int:
    passed = 0
    for order in range(tables.orders):
        passed |= _side_may_pass(tables.sides[order], tables.totals, tables.weights, limits)
    return passed


@implements(scores.exact_score, InformationFormula)
def _score(formula: InformationFormula, data: SearchData, tables: Tables, lane: Lane) -> Scored:
    best, swap = 0, False
    for order in range(tables.orders):
        units = _information(formula.x_log_x, tables.sides[order], tables.totals, lane[0])
        if units > best:
            best, swap = units, order == 1
    return best / formula.units_a_nat, swap


@inlined
def _side_may_pass(side: Counts, totals: Counts, weights: Singles, limits: Singles) -> int:
    """The lanes whose χ² reaches its limit: information is at most ln(1 + χ²/n)."""
    zero = splat(np.float32(0), AT_ONCE)
    round_up = splat(np.float32(1 + (len(side) + 8) * _FLOAT32_ERROR), AT_ONCE)
    passed = 0
    for lane in range(0, LANES, AT_ONCE):
        inside, rows, squares = zero, zero, zero
        for at in range(lane, side.size, LANES):
            count = convert(load(side, at, AT_ONCE), np.float32)
            inside = inside + count
            rows = rows + convert(load(totals, at, AT_ONCE), np.float32)
            squares = squares + count * count * load(weights, at, AT_ONCE)
        spread = inside * (rows - inside)
        excess = (squares * round_up * rows - inside * inside) * rows
        reached = (spread > zero) & (excess >= load(limits, lane, AT_ONCE) * spread)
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
