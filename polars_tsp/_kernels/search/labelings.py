"""Many labelings: compare a pair's rows once, then sum one of its sides for all of them.

The side is the smaller one, or else is reached from a reference that all pairs of a column share:
the rows in which that column is low. Only the rows where the two differ are then added, with the
reference's rows flipped so that adding them takes them away.
"""

from typing import Any

import numpy as np

from polars_tsp._kernels.jit import borrowing_kernel, helper, inlined
from polars_tsp._kernels.lanes import count_bits, item, load, splat, store, to_bits
from polars_tsp._kernels.search.batches import (
    Addends,
    Batch,
    add_term,
    list_missing,
    list_side,
    score_sums,
    set_bounds,
    start_at,
    sum_at,
)
from polars_tsp._kernels.search.bitplanes import (
    ROWS_AT_ONCE,
    WORDS,
    Words,
    add_rows,
    close_list,
    list_rows,
    words_outside,
)
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp._kernels.search.sides import ROW_WORD, compare, take_other_side

_FEWEST_TO_FLIP = 24  # For fewer pairs, flipping the rows costs more than it saves.


@borrowing_kernel
def scan_labelings(
    prefilter: Any,
    data: SearchData,
    addends: Addends,
    batch: Batch,
    cutoffs: Candidates,
    block: tuple[int, int, int, int],
    cursor: int,
    found: Candidates,
) -> tuple[int, int]:
    """Scan a block of pairs from `cursor` until it ends or the cutoffs are worth raising.

    Returns the next cursor and the number found.
    """
    first_column, last_column, first_offset, last_offset = block
    width = last_offset - first_offset
    n_found = n_offered = 0
    while cursor < (last_column - first_column) * width and 8 * n_offered < len(found):
        a, offset = first_column + cursor // width, first_offset + cursor % width
        count = min(last_offset - offset, len(batch.pairs), (len(found) - n_found) // len(cutoffs))
        cursor += count
        partners = a + offset, min(a + offset + count, len(data.ranks))
        n_pairs, flips = _gather(prefilter, data, addends, batch, a, partners)
        for chunk in range(len(addends.members) if n_pairs else 0):
            planes = addends.members[chunk]
            for component in range(len(planes)):
                if flips:
                    _sum_reference(planes[component], batch, addends.depth)
                for bit in range(planes.shape[1]):
                    plane = planes[component, bit]
                    last = component == len(planes) - 1 and bit == planes.shape[1] - 1
                    if flips:
                        _flip(plane, batch)
                    for part in range(addends.parts):
                        for slot in range(n_pairs):
                            depth = addends.depth + batch.pairs[slot]["shift"]
                            _add_terms(plane, batch, slot, (component, bit, part), addends, depth)
                            is_summed = last and part == addends.parts - 1
                            words = _words_to_score(batch, slot, depth) if is_summed else 0
                            if words:
                                place, room = (a, slot, chunk, words), found[n_found:]
                                offered, kept = score_sums(
                                    prefilter, data, addends, batch, cutoffs, place, room
                                )
                                n_offered, n_found = n_offered + offered, n_found + kept
    return cursor, n_found


@inlined
def _gather(
    prefilter: Any,
    data: SearchData,
    addends: Addends,
    batch: Batch,
    a: int,
    partners: tuple[int, int],
) -> tuple[int, bool]:
    """Fill slots with the pairs that can reach a cutoff. Gives their count, and if any flips."""
    n_rows, top = data.labels.shape[1], (1 << addends.members.shape[2]) - 1
    may_flip = partners[1] - partners[0] >= _FEWEST_TO_FLIP and n_rows > 8 * ROWS_AT_ONCE
    n_low = _choose_reference(data, a, batch) if may_flip else 0
    batch.ends[0], batch.ends[1] = 0, _list_reference(batch) if may_flip else 0
    slot, flips = 0, False
    for index in range(_list_overlapping(addends, batch, a, partners, prefilter.fewest_rows)):
        b, home = int(item(batch.partners, index)) // WORDS, np.uint64(slot)
        bits, pair = batch.bits[home], batch.pairs[home]
        rows, has = (addends.real_rows, batch.reference), (addends.has_ties, addends.has_gaps)
        below, at_most, missing, in_reference = compare(data.ranks, a, b, rows, has, bits)
        complete, orders = n_rows - missing, 2 if addends.has_ties and below < at_most else 1
        smaller = min(below, complete - below)
        if orders == 2:
            smaller = max(smaller, min(at_most, complete - at_most))
        if smaller < (1 if missing else prefilter.fewest_rows):
            continue
        pair["b"], pair["orders"], pair["missing"] = b, orders, missing
        for kind in range(orders):
            side, size = batch.sides[slot, kind], at_most if kind else below
            shared = (in_reference[1] if kind else in_reference[0]) * may_flip
            flipped = size + n_low - 2 * shared + ROWS_AT_ONCE < min(size, complete - size)
            if not flipped and 2 * size > complete:
                take_other_side(bits, kind, addends.real_rows)
                size = complete - size
            side["size"], side["flipped"] = size, flipped
            side["excess"] = top * (n_low - shared) if flipped else 0
        if not set_bounds(prefilter, addends, batch, slot):
            continue
        pair["first_term"] = batch.ends[0]
        for kind in range(orders):
            flipped = batch.sides[slot, kind]["flipped"]
            add_term(
                batch, list_side(batch, slot, kind, flipped), kind, pair["shift"], flipped, True
            )
            flips |= flipped > 0
        if missing:
            list_missing(prefilter, batch, slot)
        pair["last_term"] = batch.ends[0]
        slot += 1
    return slot, flips


@inlined
def _list_overlapping(
    addends: Addends, batch: Batch, a: int, partners: tuple[int, int], fewest_rows: int
) -> int:
    """Pass over the partners that lie so far from a that the two swap in too few rows.

    If one's j + 1st lowest rank is above the other's j + 1st highest, they swap in 2j at most.
    """
    ends = addends.extremes[min((fewest_rows - 1) // 2, len(addends.extremes) - 1)]
    lows, highs, count = ends[0], ends[1], 0
    low, high = splat(item(lows, a), ROW_WORD), splat(item(highs, a), ROW_WORD)
    for first in range(partners[0], partners[1], ROW_WORD):
        near = (load(highs, first, ROW_WORD) >= low) & (high >= load(lows, first, ROW_WORD))
        bits = to_bits(near) & (1 << min(partners[1] - first, ROW_WORD)) - 1
        count = list_rows(bits, first, batch.partners, count)
    return count


@inlined
def _choose_reference(data: SearchData, a: int, batch: Batch) -> int:
    """The rows in which a column is under its mean rank, and their number."""
    ranks, total, present, n_low = data.ranks[a], 0, 0, 0
    for row in range(len(ranks)):
        total, present = total + ranks[row], present + (ranks[row] > 0)
    zero, mean = splat(np.int32(0), ROW_WORD), splat(np.int32(total // max(present, 1)), ROW_WORD)
    for word in range(len(batch.reference)):
        some = load(ranks, word * ROW_WORD, ROW_WORD)
        batch.reference[word] = low = to_bits((mean > some) & (some > zero))
        n_low += count_bits(low)
    return n_low


@inlined
def _list_reference(batch: Batch) -> int:
    """Its rows come first in the batch's lists. Their end is kept as the last of `ends`."""
    end = 0
    for word in range(len(batch.reference)):
        end = list_rows(np.int64(batch.reference[word]), word * ROW_WORD, batch.rows, end)  # type: ignore[arg-type]
    batch.ends[2] = close_list(batch.rows, 0, end, len(batch.flipped) - 1)
    return int(batch.ends[2])


@helper
def _sum_reference(planes: Words, batch: Batch, depth: int) -> None:
    sums, at = batch.sums, start_at(batch, 1)
    for plane in range(batch.sums.shape[3]):
        store(sums, at + plane * WORDS, splat(0, WORDS))
    for bit in range(len(planes)):
        places = at + bit * WORDS, at + bit * WORDS
        add_rows(planes[bit], batch.rows, (0, batch.ends[2]), sums, places, depth - bit)


@inlined
def _flip(plane: Words, batch: Batch) -> None:
    for row in range(len(plane) - 1):
        low = np.int64(batch.reference[row // ROW_WORD]) >> row % ROW_WORD & 1
        store(batch.flipped, row * WORDS, load(plane, row * WORDS, WORDS) ^ splat(-low, WORDS))


@inlined
def _add_terms(
    plane: Words, batch: Batch, slot: int, step: tuple[int, int, int], addends: Addends, depth: int
) -> None:
    """`step` is the component, its bit, and the part of the lists."""
    component, bit, part = step
    for index in range(batch.pairs[slot]["first_term"], batch.pairs[slot]["last_term"]):
        term = batch.terms[np.uint64(index)]
        at, shift = sum_at(batch, slot, term["kind"], component), term["shift"] + bit
        before = at + shift * WORDS
        if bit == 0 and part == 0 and term["opens"]:
            before = start_at(batch, term["flipped"])
            for low in range(shift):
                store(batch.sums, at + low * WORDS, splat(0, WORDS))
        start, end = term["start"], term["end"]
        if addends.parts > 1:
            length = ((end - start) // (addends.parts * ROWS_AT_ONCE) + 1) * ROWS_AT_ONCE
            start, end = start + part * length, min(start + (part + 1) * length, end)
        source, places = batch.flipped if term["flipped"] else plane, (before, at + shift * WORDS)
        add_rows(source, batch.rows, (start, end), batch.sums, places, depth - shift)


@inlined
def _words_to_score(batch: Batch, slot: int, depth: int) -> int:
    if not batch.pairs[slot]["bounded"]:
        return (1 << WORDS) - 1
    words = 0
    for kind in range(batch.pairs[slot]["orders"]):
        side, at = batch.sides[slot, kind], sum_at(batch, slot, kind, 0)
        words |= words_outside(batch.sums, at, depth, side["least"], side["most"])
    return words
