"""Each column's best partners in each subset of the rows, from one comparison of each pair.

A pair's rows are bits, in words whose rows have about the same value of the target. So the bits
that a word shares with a subset, times the word's level, sum to about the pair's correlation.
The few pairs which that cannot rule out are scored. Scores are kept as their square roots.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import borrowing_kernel, inlined
from polars_tsp._kernels.lanes import (
    add_up,
    convert,
    count_lane_bits,
    from_bits,
    load,
    lowest_bit,
    magnitude,
    splat,
    store,
    to_bits,
    where,
)

WORD = 32
PANEL = 64
TOP_LEVEL = 1024

SUBSET = np.dtype(
    [("start", "i8"), ("stop", "i8"), ("step", "f4"), ("error", "f4"), ("of_classes", "?")],
    align=True,
)
"""Its runs; what one level adds to the root of a score, and the most that rounding to levels can
hide of that; and whether the score is the information of two classes, which have one run."""
RUN = np.dtype(
    [
        *(("start", "i8"), ("stop", "i8"), ("rows", "i8"), ("levels", "i8")),
        *(("weight", "f4"), ("reciprocal", "f4"), ("stratum_levels", "f4")),
    ],
    align=True,
)
"""The terms, rows and summed levels of one stratum and weight. Only the last run of a stratum has
the reciprocal of the stratum's weight, and the weighted sum of its levels."""
TERM = np.dtype([("word", "i8"), ("mask", "i4"), ("level", "i4")], align=True)
"""A run's rows in one word. Levels go from 0 to TOP_LEVEL, and two classes have just those."""


class Subsets(NamedTuple):
    facts: NDArray[np.void]
    runs: NDArray[np.void]
    terms: NDArray[np.void]
    residuals: Reals
    """Subsets × places: times the rows' weights, and 0 outside the subset."""
    x_log_x: Reals


class Scratch(NamedTuple):
    sides: NDArray[np.int32]
    """Orders × words × PANEL: the rows in which one column is above the other."""
    sums: NDArray[np.int32]
    """Orders × 2 × PANEL: a side's rows and levels in the last run."""
    squares: NDArray[np.float32]
    """Orders × PANEL: its sum of squares within strata."""


class Partners(NamedTuple):
    """Those of one panel of columns."""

    floors: NDArray[np.float32]
    """Subsets × PANEL: the root that a partner has to beat. It rises once a list is full."""
    roots: NDArray[np.float32]
    """Subsets × PANEL × partners, best first, and 0 where there is none."""
    columns: NDArray[np.int32]


@borrowing_kernel
def find_partners(
    ranks: NDArray[np.int16],
    first: int,
    n_columns: int,
    subsets: Subsets,
    partners: Partners,
    scratch: Scratch,
) -> None:
    """Of the panel from column `first`, among later columns. `ranks` is padded to whole panels."""
    sides = scratch.sides
    for other in range(first + 1, n_columns):
        _compare(ranks, first, other, sides)
        earlier = (1 << other - first) - 1 if other - first < PANEL else -1
        for subset in range(len(subsets.facts)):
            passed = 0
            for order in range(len(sides)):
                passed |= _may_pass(subsets, subset, partners.floors, scratch, order)
            passed &= earlier
            while passed:
                lane = lowest_bit(passed)
                passed &= passed - 1
                score = 0.0
                for order in range(len(sides)):
                    if subsets.facts[subset]["of_classes"]:
                        own = _information(subsets, subset, scratch, order, lane)
                    else:
                        own = _adjusted(subsets, subset, scratch, order, lane)
                    score = own if own > score else score
                root = math.sqrt(score)
                if root > partners.floors[subset, lane]:
                    _insert(partners, subset, lane, other, root)


@inlined
def _compare(ranks: NDArray[np.int16], first: int, other: int, sides: NDArray[np.int32]) -> None:
    stride = ranks.shape[1]
    for word in range(sides.shape[1]):
        theirs, at = load(ranks, other * stride + word * WORD, WORD), first * stride + word * WORD
        for lane in range(PANEL):
            sides[0, word, lane] = to_bits(load(ranks, at + lane * stride, WORD) > theirs)
        for lane in range(PANEL if len(sides) == 2 else 0):
            sides[1, word, lane] = to_bits(theirs > load(ranks, at + lane * stride, WORD))


@inlined
def _may_pass(
    subsets: Subsets, subset: int, floors: NDArray[np.float32], scratch: Scratch, order: int
) -> int:
    """A bit for each lane that may beat its floor."""
    facts, first_word = subsets.facts[subset], order * scratch.sides.shape[1]
    along = squares = inside = outside = zero = splat(np.float32(0), PANEL)
    for index in range(facts["start"], facts["stop"]):
        run = subsets.runs[index]
        rows = levels = splat(np.int32(0), PANEL)
        for at in range(run["start"], run["stop"]):
            term = subsets.terms[at]
            side = load(scratch.sides, (first_word + term["word"]) * PANEL, PANEL)
            shared = count_lane_bits(side & splat(term["mask"], PANEL))
            rows, levels = rows + shared, levels + shared * splat(term["level"], PANEL)
        store(scratch.sums, 2 * order * PANEL, rows)
        store(scratch.sums, (2 * order + 1) * PANEL, levels)
        weight, count = splat(run["weight"], PANEL), convert(rows, np.float32)
        inside = inside + weight * count
        outside = outside + weight * (splat(np.float32(run["rows"]), PANEL) - count)
        along = along + weight * convert(levels, np.float32)
        if run["reciprocal"]:
            mean = inside * splat(run["reciprocal"], PANEL)
            along = along - mean * splat(run["stratum_levels"], PANEL)
            squares, inside, outside = squares + mean * outside, zero, zero
    store(scratch.squares, order * PANEL, squares)
    along = along * splat(facts["step"], PANEL)
    needed = load(floors, subset * PANEL, PANEL) - splat(facts["error"], PANEL)
    return int(to_bits((along * along >= needed * magnitude(needed) * squares) & (squares > zero)))


@inlined
def _information(subsets: Subsets, subset: int, scratch: Scratch, order: int, lane: int) -> float:
    run, f = subsets.runs[subsets.facts[subset]["start"]], subsets.x_log_x
    size, ones = run["rows"], run["levels"] // TOP_LEVEL
    inside, shared = scratch.sums[order, 0, lane], scratch.sums[order, 1, lane] // TOP_LEVEL
    outside = size - inside
    cells = f[shared] + f[inside - shared] + f[ones - shared] + f[outside - ones + shared]
    return float((cells - f[inside] - f[outside] - f[ones] - f[size - ones] + f[size]) / size)


@inlined
def _adjusted(subsets: Subsets, subset: int, scratch: Scratch, order: int, lane: int) -> float:
    n_words, squares = scratch.sides.shape[1], scratch.squares[order, lane]
    lanes = nothing = splat(0.0, WORD)
    for word in range(n_words):
        inside = from_bits(scratch.sides[order, word, lane], WORD)
        residuals = load(subsets.residuals, (subset * n_words + word) * WORD, WORD)
        lanes = lanes + where(inside, residuals, nothing)
    along = add_up(lanes)
    return float(along * along / (2 * squares)) if squares else 0.0


@inlined
def _insert(partners: Partners, subset: int, lane: int, column: int, root: float) -> None:
    floors, roots, columns = partners
    at = last = roots.shape[2] - 1
    while at and roots[subset, lane, at - 1] < root:
        roots[subset, lane, at] = roots[subset, lane, at - 1]
        columns[subset, lane, at] = columns[subset, lane, at - 1]
        at -= 1
    roots[subset, lane, at], columns[subset, lane, at] = root, column
    floors[subset, lane] = max(floors[subset, lane], roots[subset, lane, last])
