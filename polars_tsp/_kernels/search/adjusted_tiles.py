"""The adjusted score under one labeling, prefiltered by the tiles' sums of rounded vectors.

Each run of rows has a count of its rows, and then one for each vector: the residuals, and then
the covariates. By Cauchy–Schwarz the rounding moves z̃ · vector by ‖z̃‖ times its length at most.
"""

from typing import NamedTuple

import numpy as np

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import implements, inlined
from polars_tsp._kernels.lanes import Lanes, convert, load, splat, store, to_bits
from polars_tsp._kernels.search import AT_ONCE, LANES, Counts, Lane, Scored, Singles, scores
from polars_tsp._kernels.search.adjusted import AdjustedFormula, centre, explained, score_of
from polars_tsp._kernels.search.scores import SearchData, Tables
from polars_tsp._kernels.search.sides import Bits, compare

_MARGIN = 1 / 32


class RoundedFormula(NamedTuple):
    exact: AdjustedFormula
    steps: Singles
    """For each vector, what 1 in its counts stands for."""
    errors: Singles
    """The length of the error in the residuals, and in the covariates."""
    epsilon: float
    """What single precision can lose of a sum of squares."""
    real_rows: Bits
    bits: Bits
    """This and the rest are scratch."""
    means: Reals
    sums: Singles


@implements(scores.may_pass, RoundedFormula)
def _may_pass(formula: RoundedFormula, tables: Tables, limits: Singles) -> int:
    """`limits` are squared correlations."""
    n_residuals, passed = formula.exact.residuals.shape[1], 0
    for order in range(tables.orders):
        for lane in range(0, LANES, AT_ONCE):
            within = _centre_sums(formula, tables.sides[order], tables.totals, lane)
            epsilon, zero = _every(formula.epsilon), _every(0.0)
            along = _most_squares(formula, 0, n_residuals, within + epsilon, formula.errors[0])
            lost = _most_squares(
                formula, n_residuals, len(formula.steps), within + epsilon, formula.errors[1]
            )
            needed = load(limits, lane, AT_ONCE) * (within - epsilon - lost)
            passed |= to_bits((within > zero) & (along + epsilon >= needed)) << lane
    return passed


@inlined
def _every(value: float) -> Lanes:
    return splat(np.float32(value), AT_ONCE)


@inlined
def _count(counts: Counts, index: int, lane: int) -> Lanes:
    return convert(load(counts, index * LANES + lane, AT_ONCE), np.float32)


@inlined
def _centre_sums(formula: RoundedFormula, side: Counts, totals: Counts, lane: int) -> Lanes:
    """Fill in z · each rounded vector, with z centred in each stratum, and return z · z."""
    runs, stride = formula.exact.runs, 1 + len(formula.steps)
    within = inside = outside = zero = _every(0.0)
    for vector in range(len(formula.steps)):
        store(formula.sums, vector * AT_ONCE, zero)
    first = 0
    for last in range(len(runs)):
        weight, count = _every(runs[last]["weight"]), _count(side, last * stride, lane)
        inside = inside + weight * count
        outside = outside + weight * (_count(totals, last * stride, lane) - count)
        if runs[last]["stratum_weight"]:
            mean = inside / (inside + outside + _every(1e-12))
            within = within + mean * outside
            for run in range(first, last + 1):
                for vector in range(len(formula.steps)):
                    index, at = run * stride + 1 + vector, vector * AT_ONCE
                    centred = _count(side, index, lane) - mean * _count(totals, index, lane)
                    more = _every(runs[run]["weight"]) * centred
                    store(formula.sums, at, load(formula.sums, at, AT_ONCE) + more)
            first, inside, outside = last + 1, zero, zero
    return within


@inlined
def _most_squares(
    formula: RoundedFormula, start: int, stop: int, within: Lanes, error: float
) -> Lanes:
    """At least the squares of z along some vectors, as (x + y)² ≤ (1 + m) x² + (1 + 1 / m) y²."""
    squares = _every(0.0)
    for vector in range(start, stop):
        along = load(formula.sums, vector * AT_ONCE, AT_ONCE) * _every(formula.steps[vector])
        squares = squares + along * along
    return squares * _every(1 + _MARGIN) + within * _every((1 + 1 / _MARGIN) * error * error)


@implements(scores.exact_score, RoundedFormula, inline=False)
def _score(formula: RoundedFormula, data: SearchData, tables: Tables, lane: Lane) -> Scored:
    exact, bits, means = formula.exact, formula.bits, formula.means
    rows = formula.real_rows, formula.real_rows
    missing = compare(data.ranks, lane[1], lane[2], rows, (True, True), bits)[2]
    best, swap = 0.0, False
    for kind in range(tables.orders):
        left = centre(exact, bits, kind, missing, means)
        left -= explained(exact, bits, kind, missing, means, exact.covariates)
        score = score_of(explained(exact, bits, kind, missing, means, exact.residuals[0]), left)
        if score > best:
            best, swap = score, kind == 1
    return best, swap
