"""The adjusted score under many labelings, prefiltered by sums of the rounded residuals.

The residuals are `mixing` · (`offsets` + the addends), but for a small error. By Cauchy–Schwarz
the error moves z · residuals by a known slack at most, so the prefilter loses no pair. What passes
is scored exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import implements, inlined
from polars_tsp._kernels.lanes import convert, load, lowest_bit, splat, store, to_bits
from polars_tsp._kernels.search import LANES
from polars_tsp._kernels.search.adjusted import (
    AdjustedFormula,
    centre,
    dot,
    explained,
    is_spread,
    score_of,
)
from polars_tsp._kernels.search.batches import (
    FRACTION_BITS,
    Addends,
    Batch,
    add_term,
    list_missing,
    score_sums,
    set_bounds,
    sum_at,
)
from polars_tsp._kernels.search.bitplanes import CHUNK, WORDS, read_sums
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import SearchData, offer
from polars_tsp._kernels.search.sides import MISSING, ROW_WORD

SPREAD = np.dtype([("squares", "f8"), ("length", "f8"), ("slack", "f8")], align=True)
"""Of a side: z̃ · z̃, its root, and how far the rounded z · residuals can be off."""

_PARTS = 1 << FRACTION_BITS


class Rounding(NamedTuple):
    offsets: Reals
    """Components × padded rows, the same under every labeling."""
    mixing: Reals
    error: float
    """The greatest length of the error under any labeling."""
    error_sums: Reals
    """The greatest length of the error's sum over each stratum, and last over all rows."""
    stratum_weights: Reals


class AdjustedPrefilter(NamedTuple):
    formula: AdjustedFormula
    rounding: Rounding
    r_cutoffs: NDArray[np.float32]
    """For each labeling, the correlation r that its cutoff stands for."""
    least_r: float
    fewest_rows: int
    spreads: NDArray[np.void]
    """This and the rest are scratch, by slot and kind of side."""
    means: Reals
    rounded_means: Reals
    middles: Reals
    """For each component, the sum at which z · residuals is 0."""
    deviations: NDArray[np.float32]


@implements(set_bounds, AdjustedPrefilter)
def _set_bounds(prefilter: AdjustedPrefilter, addends: Addends, batch: Batch, slot: int) -> bool:
    formula, rounding = prefilter.formula, prefilter.rounding
    pair, bits = batch.pairs[slot], batch.bits[slot]
    missing, may_pass = pair["missing"], False
    pair["shift"], pair["bounded"] = FRACTION_BITS if missing else 0, len(rounding.offsets) == 1
    unit, highest = 1 << pair["shift"], (1 << addends.depth + pair["shift"]) - 1
    for kind in range(pair["orders"]):
        side, spread = batch.sides[slot, kind], prefilter.spreads[slot, kind]
        means, rounded = prefilter.means[slot, kind], prefilter.rounded_means[slot, kind]
        within = centre(formula, bits, kind, missing, means)
        spread["squares"] = within - explained(
            formula, bits, kind, missing, means, formula.covariates
        )
        side["least"], side["most"] = 0, highest
        if not is_spread(spread["squares"]):
            continue
        spread["length"] = np.sqrt(spread["squares"])
        spread["slack"] = _slack(rounding, means, within) if rounding.error else 0.0
        if missing:
            off = 0.0
            for stratum in range(len(means)):
                rounded[stratum] = np.rint(means[stratum] * _PARTS) / _PARTS
                off = max(off, abs(rounded[stratum] - means[stratum]))
            spread["slack"] += off * np.sqrt(missing) * (1 + rounding.error)
        middles = prefilter.middles[slot, kind]
        for component in range(len(middles)):
            offset = dot(formula, bits, kind, missing, rounded, rounding.offsets[component])
            middles[component] = (side["excess"] - offset) * unit
        if pair["bounded"]:
            room = (prefilter.least_r * spread["length"] - spread["slack"]) / rounding.mixing[0, 0]
            side["least"] = min(max(np.int64(np.floor(middles[0] - room * unit)) + 1, 0), highest)
            side["most"] = min(max(np.int64(np.ceil(middles[0] + room * unit)) - 1, -1), highest)
            if side["most"] < side["least"]:
                side["least"], side["most"] = 1, 0
        most_summed = (side["size"] + missing) * ((1 << addends.members.shape[2]) - 1)
        may_pass |= not pair["bounded"] or side["least"] > side["excess"] * unit
        may_pass |= side["most"] < (side["excess"] + most_summed) * unit
    return may_pass


@inlined
def _slack(rounding: Rounding, means: Reals, within: float) -> float:
    """The lesser of two bounds, which take z about its mean in each stratum, and in all rows."""
    bias = total = squares = weight = 0.0
    for stratum in range(len(means)):
        mean, share = means[stratum], rounding.stratum_weights[stratum]
        bias, weight = bias + mean * rounding.error_sums[stratum], weight + share
        total, squares = total + share * mean, squares + share * mean * mean
    overall = np.sqrt(max(within + squares - total * total / weight, within)) * rounding.error
    overall += total / weight * rounding.error_sums[len(means)]
    return float(min(np.sqrt(within) * rounding.error + bias, overall))


@implements(list_missing, AdjustedPrefilter)
def _list_missing(prefilter: AdjustedPrefilter, batch: Batch, slot: int) -> None:
    """A term for each binary digit of the means that stand for the missing rows."""
    for kind in range(batch.pairs[slot]["orders"]):
        means = prefilter.rounded_means[slot, kind]
        digits = 0
        for stratum in range(len(means)):
            digits |= np.int64(means[stratum] * _PARTS)  # type: ignore[assignment]
        while digits:
            digit, end = lowest_bit(digits), batch.ends[1]
            digits &= digits - 1
            for word in range(batch.bits.shape[2]):
                rest = np.int64(batch.bits[slot, MISSING, word])
                while rest:
                    row = word * ROW_WORD + lowest_bit(rest)
                    batch.rows[end] = row * WORDS
                    end += np.int64(means[prefilter.formula.strata[row]] * _PARTS) >> digit & 1
                    rest &= rest - 1
            add_term(batch, end, kind, digit, 0, False)


@implements(score_sums, AdjustedPrefilter, inline=False)
def _score_sums(
    prefilter: AdjustedPrefilter,
    data: SearchData,
    addends: Addends,
    batch: Batch,
    cutoffs: Candidates,
    place: tuple[int, int, int, int],
    found: Candidates,
) -> tuple[int, int]:
    a, slot, chunk, words = place
    formula, pair, bits = prefilter.formula, batch.pairs[slot], batch.bits[slot]
    b, n_offered, n_found = pair["b"], 0, 0
    while words:
        word = lowest_bit(words)
        words &= words - 1
        first = chunk * CHUNK + word * LANES
        if first >= len(cutoffs):
            break
        passed = 0
        for kind in range(pair["orders"]):
            if is_spread(prefilter.spreads[slot, kind]["squares"]):
                passed |= _may_pass(prefilter, batch, (slot, kind, word, first), addends.depth)
        while passed:
            labeling, best, swap = first + lowest_bit(passed), 0.0, False
            passed &= passed - 1
            for kind in range(pair["orders"]):
                means, residuals = prefilter.means[slot, kind], formula.residuals[labeling]
                along = explained(formula, bits, kind, pair["missing"], means, residuals)
                score = score_of(along, prefilter.spreads[slot, kind]["squares"])
                if score > best:
                    best, swap = score, kind == 1
            if best > 0 and best >= cutoffs[labeling]["score"]:
                n_found += offer(data, cutoffs, (labeling, a, b), (best, swap), found[n_found:])
                n_offered += 1
    return n_offered, n_found


@inlined
def _may_pass(
    prefilter: AdjustedPrefilter, batch: Batch, place: tuple[int, int, int, int], depth: int
) -> int:
    """The lanes of a word in which a side may reach its cutoff."""
    slot, kind, word, first = place
    shift, spread = batch.pairs[slot]["shift"], prefilter.spreads[slot, kind]
    mixing, deviations = prefilter.rounding.mixing, prefilter.deviations
    for component in range(len(mixing)):
        middle = prefilter.middles[slot, kind, component]
        sums = read_sums(batch.sums, sum_at(batch, slot, kind, component), depth + shift, word, 0)
        # Whole numbers go first, as single precision cannot hold the sums.
        near = convert(sums - splat(np.int32(middle), LANES), np.float32)
        fraction = splat(np.float32(middle - np.int32(middle)), LANES)
        store(deviations, component * LANES, near - fraction)
    squares = zero = splat(np.float32(0), LANES)
    for component in range(len(mixing)):
        along = zero
        for other in range(len(mixing)):
            factor = splat(np.float32(mixing[component, other]), LANES)
            along = along + factor * load(deviations, other * LANES, LANES)
        squares = squares + along * along
    needed = load(prefilter.r_cutoffs, first, LANES) * splat(
        np.float32(spread["length"] * (1 << shift)), LANES
    )
    needed = needed - splat(np.float32(spread["slack"] * (1 << shift)), LANES)
    return int(to_bits((zero >= needed) | (squares >= needed * needed)))
