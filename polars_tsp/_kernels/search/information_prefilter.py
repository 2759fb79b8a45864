"""The information under many labelings, from sums that count each class but the last."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import implements, inlined
from polars_tsp._kernels.lanes import Lanes, convert, item, load, lowest_bit, splat, store, to_bits
from polars_tsp._kernels.search import LANES, Counts, Singles
from polars_tsp._kernels.search.acceptance import SHARE_BITS, Acceptance, find_entry
from polars_tsp._kernels.search.batches import (
    Addends,
    Batch,
    add_term,
    list_missing,
    list_side,
    score_sums,
    set_bounds,
    sum_at,
)
from polars_tsp._kernels.search.bitplanes import (
    CHUNK,
    WORDS,
    Words,
    add_sum,
    read_sums,
    words_outside,
    words_with_bits,
)
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.information import InformationFormula
from polars_tsp._kernels.search.scores import (
    SearchData,
    Tables,
    exact_score,
    fill_weights,
    may_pass,
    offer,
)
from polars_tsp._kernels.search.sides import MISSING
from polars_tsp._kernels.search.stairs import STEPS, climb, measure


class InformationPrefilter(NamedTuple):
    formula: InformationFormula
    limits: NDArray[np.float32]
    """For each labeling, the least χ²."""
    fewest_rows: int
    """For a complete pair, the fewest rows on its smaller side."""
    acceptance: Acceptance
    count_depth: int
    """The bits of the largest class's size."""
    counts: Counts
    """Scratch for each kind of side, then the sizes of the classes."""
    weights: NDArray[np.float32]
    """Scratch, then 1 / the sizes of the classes."""
    total: Words
    """Scratch planes for a side's sum over the classes, or with its share of the missing rows."""
    distances: Words


@implements(set_bounds, InformationPrefilter)
def _set_bounds(prefilter: InformationPrefilter, addends: Addends, batch: Batch, slot: int) -> bool:
    pair, acceptance = batch.pairs[slot], prefilter.acceptance
    pair["shift"], pair["bounded"] = 0, len(acceptance.class_sizes) == 2 and not pair["missing"]
    for kind in range(pair["orders"] if pair["bounded"] else 0):
        side = batch.sides[slot, kind]
        entry = find_entry(acceptance, side["size"], pair["missing"])
        side["least"] = (acceptance.ranges[entry, 0] >> SHARE_BITS) + side["excess"]
        side["most"] = (acceptance.ranges[entry, 1] >> SHARE_BITS) + side["excess"]
    return True


@implements(list_missing, InformationPrefilter)
def _list_missing(prefilter: InformationPrefilter, batch: Batch, slot: int) -> None:
    side = batch.sides[slot, MISSING]
    side["size"], side["excess"] = batch.pairs[slot]["missing"], 0
    add_term(batch, list_side(batch, slot, MISSING, 0), MISSING, 0, 0, True)


@implements(score_sums, InformationPrefilter)
def _score_sums(
    prefilter: InformationPrefilter,
    data: SearchData,
    addends: Addends,
    batch: Batch,
    cutoffs: Candidates,
    place: tuple[int, int, int, int],
    found: Candidates,
) -> tuple[int, int]:
    a, slot, chunk, words = place
    pair, sides, sizes = batch.pairs[slot], prefilter.counts, prefilter.counts[MISSING + 1]
    b, orders, missing = pair["b"], pair["orders"], pair["missing"]
    totals, weights = sides[MISSING] if missing else sizes, prefilter.weights[0 if missing else 1]
    tables, n_offered, n_found = Tables(sides, totals, weights, orders), 0, 0
    if len(sizes) == 2 and missing:
        words = _words_outside_ranges(prefilter, batch, slot, addends.depth)
    elif len(sizes) > 2 and not missing:
        words = _words_above_parabolas(prefilter, batch, slot, addends.depth)
    while words:
        word = lowest_bit(words)
        words &= words - 1
        first = chunk * CHUNK + word * LANES
        if first >= len(cutoffs):
            break
        if missing:
            _read_counts(prefilter, batch, slot, MISSING, word)
            for at in range(0, totals.size, LANES):
                store(totals, at, load(sizes, at, LANES) - load(totals, at, LANES))
            fill_weights(totals, weights)
        for kind in range(orders):
            _read_counts(prefilter, batch, slot, kind, word)
        passed = may_pass(prefilter.formula, tables, prefilter.limits[first:])
        while passed:
            lane = lowest_bit(passed)
            passed &= passed - 1
            scored = exact_score(prefilter.formula, data, tables, (lane, a, b))
            if scored[0] > 0 and scored[0] >= cutoffs[first + lane]["score"]:
                n_found += offer(data, cutoffs, (first + lane, a, b), scored, found[n_found:])
                n_offered += 1
    return n_offered, n_found


@inlined
def _words_outside_ranges(
    prefilter: InformationPrefilter, batch: Batch, slot: int, depth: int
) -> int:
    """Two classes and missing rows: a bit for each word that is not accepted whole."""
    pair, total, words = batch.pairs[slot], prefilter.total, 0
    lacking = sum_at(batch, slot, MISSING, 0)
    for kind in range(pair["orders"]):
        side = batch.sides[slot, kind]
        entry = find_entry(prefilter.acceptance, side["size"], pair["missing"])
        ranges, excess = prefilter.acceptance.ranges[entry], side["excess"] << SHARE_BITS
        at, digits = sum_at(batch, slot, kind, 0) - SHARE_BITS * WORDS, ranges[4]
        for plane in range(len(total)):
            held = SHARE_BITS <= plane < SHARE_BITS + depth
            bits = load(batch.sums, at + plane * WORDS, WORDS) if held else splat(0, WORDS)
            store(total, plane * WORDS, bits)
        while digits:
            add_sum(batch.sums, lacking, depth, total, lowest_bit(digits))
            digits &= digits - 1
        words |= words_outside(total, 0, len(total), ranges[0] + excess, ranges[1] + excess)
        words |= words_outside(batch.sums, lacking, depth, ranges[2], ranges[3])
    return words


@inlined
def _words_above_parabolas(
    prefilter: InformationPrefilter, batch: Batch, slot: int, depth: int
) -> int:
    """More classes and complete rows: a bit for each word that is not accepted whole."""
    pair, acceptance, words = batch.pairs[slot], prefilter.acceptance, 0
    last, cutoff = len(acceptance.class_sizes) - 1, splat(np.float32(acceptance.cutoff), LANES)
    for kind in range(pair["orders"]):
        side = batch.sides[slot, kind]
        entry = find_entry(acceptance, side["size"], pair["missing"])
        parabolas = acceptance.parabolas[entry]
        doubtful = _words_above_stairs(prefilter, batch, (slot, kind, entry), depth)
        while doubtful:
            word = lowest_bit(doubtful)
            doubtful &= doubtful - 1
            rest, height = splat(np.int32(side["size"]), LANES), splat(np.float32(0), LANES)
            for group in range(last):
                at = sum_at(batch, slot, kind, group)
                count = read_sums(batch.sums, at, prefilter.count_depth, word, side["excess"])
                rest, height = rest - count, height + _height(parabolas, group, count)
            height = height + _height(parabolas, last, rest)
            words |= (to_bits(cutoff > height) != -1) << word
    return words


@inlined
def _words_above_stairs(
    prefilter: InformationPrefilter, batch: Batch, place: tuple[int, int, int], depth: int
) -> int:
    """`place` is the slot, the kind of side and its entry."""
    (slot, kind, entry), total, distances = place, prefilter.total, prefilter.distances
    stairs, last = prefilter.acceptance.stairs[entry], len(prefilter.acceptance.class_sizes) - 1
    excess, zero = batch.sides[slot, kind]["excess"], splat(0, WORDS)
    climbed, far = (zero, zero, zero, zero), zero
    for plane in range(len(total)):
        store(total, plane * WORDS, zero)
    for group in range(last):
        at, first = sum_at(batch, slot, kind, group), group * (STEPS + 1)
        far = far | measure(batch.sums, at, depth, item(stairs, first + STEPS) + excess, distances)
        climbed = climb(climbed, distances, stairs, first)
        add_sum(batch.sums, at, depth, total, 0)
    centre = stairs[last, STEPS] + last * excess
    far = far | measure(total, 0, len(total), centre, distances)
    return words_with_bits(far | climb(climbed, distances, stairs, last * (STEPS + 1))[3])


@inlined
def _height(parabolas: Singles, group: int, count: Lanes) -> Lanes:
    off = convert(count, np.float32) - splat(item(parabolas, 2 * group), LANES)
    return off * off * splat(item(parabolas, 2 * group + 1), LANES)


@inlined
def _read_counts(
    prefilter: InformationPrefilter, batch: Batch, slot: int, kind: int, word: int
) -> None:
    """One word's 64 counts for each class. The last class has what is left of the side."""
    side, counts = batch.sides[slot, kind], prefilter.counts[kind]
    rest = splat(np.int32(side["size"]), LANES)
    for group in range(len(counts) - 1):
        at = sum_at(batch, slot, kind, group)
        count = read_sums(batch.sums, at, prefilter.count_depth, word, side["excess"])
        store(counts, group * LANES, count)
        rest = rest - count
    store(counts, (len(counts) - 1) * LANES, rest)
