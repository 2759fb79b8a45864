"""The adjusted score: half the squared correlation of a pair with the target's residuals.

A pair is z, 1 on one side and 0 on the other. Where a value is missing, z is its mean in the
stratum, so that the row adds nothing. Rows are sorted by stratum, and then by weight.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import inlined
from polars_tsp._kernels.lanes import add_up, count_bits, load, lowest_bit, splat, where
from polars_tsp._kernels.search.sides import MISSING, ROW_WORD, Bits

RUN = np.dtype([("end", "i8"), ("weight", "f8"), ("stratum_weight", "f8")], align=True)
"""Rows of one stratum and weight. Only the last run of a stratum gives the stratum's weight."""

_GRID = 2.0**40  # Scores that are equal on paper differ by far less than one step of it.
_NO_SPREAD = 1e-7
_PLACES = 1 << np.arange(ROW_WORD)


class AdjustedFormula(NamedTuple):
    residuals: Reals
    """Labelings × components × padded rows: orthonormal under the weights, and times them."""
    covariates: Reals
    """The same, of the covariates once they are centred within strata."""
    runs: NDArray[np.void]
    strata: NDArray[np.int32]


@inlined
def centre(formula: AdjustedFormula, bits: Bits, kind: int, missing: int, means: Reals) -> float:
    """Fill in the mean of z in each stratum, and return its sum of squares about those."""
    word = stratum = before = lacking_before = counted = lacking_counted = 0
    inside = lacking = squares = 0.0
    for index in range(len(formula.runs)):
        run = formula.runs[index]
        while (word + 1) * ROW_WORD < run["end"]:
            before += count_bits(np.int64(bits[kind, word]))
            lacking_before += count_bits(np.int64(bits[MISSING, word]))
            word += 1
        mask = (1 << run["end"] - word * ROW_WORD) - 1
        count = before + count_bits(np.int64(bits[kind, word]) & mask)
        inside, counted = inside + run["weight"] * (count - counted), count
        if missing:
            count = lacking_before + count_bits(np.int64(bits[MISSING, word]) & mask)
            lacking, lacking_counted = lacking + run["weight"] * (count - lacking_counted), count
        if run["stratum_weight"]:
            means[stratum] = mean = inside / max(run["stratum_weight"] - lacking, _NO_SPREAD)
            squares += inside - inside * mean
            stratum, inside, lacking = stratum + 1, 0.0, 0.0
    return squares


@inlined
def dot(
    formula: AdjustedFormula, bits: Bits, kind: int, missing: int, means: Reals, vector: Reals
) -> float:
    """z · `vector`, in one order of addition whatever the CPU."""
    lanes = nothing = splat(0.0, ROW_WORD)
    places, zero = load(_PLACES, 0, ROW_WORD), splat(0, ROW_WORD)
    for word in range(bits.shape[1]):
        inside = splat(np.int64(bits[kind, word]), ROW_WORD) & places > zero
        lanes = lanes + where(inside, load(vector, word * ROW_WORD, ROW_WORD), nothing)
    total = add_up(lanes)
    for word in range(bits.shape[1] if missing else 0):
        rest = np.int64(bits[MISSING, word])
        while rest:
            row = word * ROW_WORD + lowest_bit(rest)
            total += means[formula.strata[row]] * vector[row]
            rest &= rest - 1
    return float(total)


@inlined
def explained(
    formula: AdjustedFormula, bits: Bits, kind: int, missing: int, means: Reals, vectors: Reals
) -> float:
    """The sum of squares of z along some orthonormal vectors."""
    squares = 0.0
    for index in range(len(vectors)):
        along = dot(formula, bits, kind, missing, means, vectors[index])
        squares += along * along
    return squares


@inlined
def is_spread(squares: float) -> bool:
    return squares > _NO_SPREAD


@inlined
def score_of(along_residuals: float, squares: float) -> float:
    score = np.rint(along_residuals / squares * (_GRID / 2)) / _GRID
    return float(score) if is_spread(squares) else 0.0
