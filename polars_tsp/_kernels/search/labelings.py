"""Many labelings: compare a pair's rows once, then count its smaller side for all of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import borrowing_kernel, helper, inlined
from polars_tsp._kernels.lanes import count_bits, load, lowest_bit, splat, store, to_bits
from polars_tsp._kernels.search.bitplanes import (
    CHUNK,
    WORDS,
    Words,
    add_rows,
    list_rows,
    read_counts,
    words_outside,
)
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import (
    LANES,
    Counts,
    Problem,
    Tallies,
    exact_score,
    fill_weights,
    offer,
    sift,
)

ROW_WORD = 32
BELOW, ABOVE, MISSING = 0, 1, 2


class Memberships(NamedTuple):
    members: Words
    """Chunks × classes but the last × rows and a blank one × WORDS: a bit a labeling."""
    real_rows: NDArray[np.uint32]
    """A bit for each row that is not padding."""
    full_totals: Counts
    full_weights: NDArray[np.float32]
    depth: int
    both_orders: bool


class Hurdles(NamedTuple):
    """What a lane must clear to have a chance against its floor."""

    limits: NDArray[np.float32]
    """For each labeling, the least χ²."""
    fewest_rows: int
    """For a complete pair, the fewest rows on its smaller side."""
    dull_counts: NDArray[np.int64]
    """Two classes: for each size of that side, the range of first-class counts with no chance."""


class LabelingScratch(NamedTuple):
    """Each array has an entry for BELOW, ABOVE and MISSING."""

    bits: NDArray[np.uint32]
    bit_bytes: NDArray[np.uint8]
    sizes: NDArray[np.int64]
    rows: NDArray[np.int32]
    planes: Words
    counts: Counts
    weights: NDArray[np.float32]


@borrowing_kernel
def scan_labelings(
    formula: Any,
    problem: Problem,
    memberships: Memberships,
    scratch: LabelingScratch,
    floors: Candidates,
    hurdles: Hurdles,
    patch: tuple[int, int, int, int],
    cursor: int,
    found: Candidates,
) -> tuple[int, int]:
    """Scan a patch of pairs from `cursor` until it ends or `found` could overflow.

    Returns the next cursor and the number found.
    """
    first_column, last_column, first_offset, last_offset = patch
    width, n_rows = last_offset - first_offset, problem.labels.shape[1]
    a, offset = first_column + cursor // width, first_offset + cursor % width
    sizes, members, depth = scratch.sizes, memberships.members, memberships.depth
    n_found = n_offered = 0
    while n_offered + len(floors) <= len(found):
        if offset == last_offset:
            a, offset = a + 1, first_offset
        if a == last_column:
            break
        b = a + offset
        cursor, offset = cursor + 1, offset + 1
        if b >= len(problem.ranks):
            continue
        below, above, missing = _compare(problem.ranks, a, b, memberships.real_rows, scratch.bits)
        complete = n_rows - missing
        orders = 2 if memberships.both_orders and below + above < complete else 1
        sizes[BELOW], sizes[MISSING] = min(below, complete - below), missing
        sizes[ABOVE] = min(above, complete - above) if orders == 2 else 0
        if max(sizes[BELOW], sizes[ABOVE]) < (1 if missing else hurdles.fewest_rows):
            continue
        for kind in range(3):
            if kind < orders or (kind == MISSING and missing):
                if kind != MISSING and sizes[kind] != (above if kind else below):
                    _take_other_side(scratch.bits, kind, memberships.real_rows)
                list_rows(scratch.bit_bytes[kind], scratch.rows[kind], n_rows)
        for chunk in range(len(members)):
            bounded = len(hurdles.dull_counts) > 0 and not missing
            words = 0 if bounded else 2**WORDS - 1
            for kind in range(3):
                if kind < orders or (kind == MISSING and missing):
                    size, rows, planes = sizes[kind], scratch.rows[kind], scratch.planes[kind]
                    for group in range(len(planes)):
                        add_rows(members[chunk, group], rows, size, planes[group], depth)
                    if bounded:
                        least, most = hurdles.dull_counts[size, 0], hurdles.dull_counts[size, 1]
                        words |= words_outside(planes[0], depth, least, most)
            if words:
                offered, kept = _judge(
                    formula, problem, memberships, scratch, floors, hurdles.limits,
                    (a, b, orders, chunk, words), found[n_found:],
                )  # fmt: skip
                n_offered, n_found = n_offered + offered, n_found + kept
    return cursor, n_found


@inlined
def _compare(
    ranks: NDArray[np.int32],
    a: int,
    b: int,
    real_rows: NDArray[np.uint32],
    bits: NDArray[np.uint32],
) -> tuple[int, int, int]:
    """Set the bits of the rows with a < b, a > b and a missing value, and count them."""
    zero, stride = splat(np.int32(0), ROW_WORD), ranks.shape[1]
    n_below = n_above = n_missing = 0
    for word in range(len(real_rows)):
        first = load(ranks, a * stride + word * ROW_WORD, ROW_WORD)
        second = load(ranks, b * stride + word * ROW_WORD, ROW_WORD)
        complete = to_bits((first > zero) & (second > zero))
        below, above = to_bits(second > first) & complete, to_bits(first > second) & complete
        missing = complete ^ np.int64(real_rows[word])
        bits[BELOW, word], bits[ABOVE, word], bits[MISSING, word] = below, above, missing
        n_below += count_bits(below)
        n_above += count_bits(above)
        n_missing += count_bits(missing)
    return n_below, n_above, n_missing


@inlined
def _take_other_side(bits: NDArray[np.uint32], kind: int, real_rows: NDArray[np.uint32]) -> None:
    for word in range(len(real_rows)):
        bits[kind, word] ^= real_rows[word] ^ bits[MISSING, word]


@helper
def _judge(
    formula: Any,
    problem: Problem,
    memberships: Memberships,
    scratch: LabelingScratch,
    floors: Candidates,
    limits: NDArray[np.float32],
    pair: tuple[int, int, int, int, int],
    found: Candidates,
) -> tuple[int, int]:
    """Score the counted pair in some words of a chunk; return the lanes offered and kept."""
    a, b, orders, chunk, words = pair
    sides, missing = scratch.counts, scratch.sizes[MISSING]
    totals = sides[MISSING] if missing else memberships.full_totals
    weights = scratch.weights if missing else memberships.full_weights
    tallies, n_offered, n_found = Tallies(sides, totals, weights, orders), 0, 0
    while words:
        word = lowest_bit(words)
        words &= words - 1
        first = chunk * CHUNK + word * LANES
        if first >= len(floors):
            break
        if missing:
            read_counts(scratch.planes[MISSING], word, missing, totals)
            for at in range(0, totals.size, LANES):
                store(
                    totals, at, load(memberships.full_totals, at, LANES) - load(totals, at, LANES)
                )
            fill_weights(totals, weights)
        for order in range(orders):
            read_counts(scratch.planes[order], word, scratch.sizes[order], sides[order])
        passed = sift(formula, tallies, limits[first:])
        while passed:
            lane = lowest_bit(passed)
            passed &= passed - 1
            score, swap = exact_score(formula, problem, tallies, (lane, a, b))
            if score > 0 and score >= floors[first + lane]["score"]:
                high, low = (b, a) if swap else (a, b)
                n_found += offer(problem, floors, first + lane, high, low, score, found[n_found:])
                n_offered += 1
    return n_offered, n_found
