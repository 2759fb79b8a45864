"""One labeling: count a ≥ b by class for 8 × 64 pairs at a time, in vector registers.

Rows are grouped by class, and columns come in blocks of 64. Each count is of `left > right`,
where a missing right value is the largest number and a missing left value the smallest. So one
loop counts a ≥ b (left is a + 1), a > b (left is a) and complete rows (left is the largest).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import borrowing_kernel, helper, inlined
from polars_tsp._kernels.lanes import (
    HAS_AVX512,
    Lanes,
    convert,
    count_where,
    load,
    lowest_bit,
    spread,
    store,
    where,
)
from polars_tsp._kernels.search import LANES, Counts
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import (
    SearchData,
    Tables,
    exact_score,
    fill_weights,
    may_pass,
    offer,
)

STRIP = 8
PANEL = 64 if HAS_AVX512 else 16  # As wide as eight counters can be and stay in registers.
AT_LEAST, ABOVE, COMPLETE = 0, 1, 2
LONGEST_RUN = 2**15 - 1


class Tiling(NamedTuple):
    rows: NDArray[np.int64]
    """The rows in class order."""
    runs: NDArray[np.int64]
    """Of runs of `rows` short enough for a 16-bit counter: counter, start, stop and addend."""
    addends: NDArray[np.int32] | None
    """Addends × rows, laid out as the strips are: what a row adds, if not 1."""
    totals: NDArray[np.int64]
    """Each counter over all its rows."""
    panels: NDArray[Any]
    """Panels × rows × PANEL right values: int16, or int32 above 65,535 columns."""
    ones: NDArray[Any]
    smallest: int
    largest: int
    orders: int
    has_gaps: bool
    offsets: tuple[int, int]
    """Start and stop of b − a."""


class TileScratch(NamedTuple):
    strips: NDArray[np.int32]
    """Kinds of count × strips × rows × STRIP left values; a 16-bit one fills both halves."""
    counts: Counts
    """STRIP × kinds of count × classes × lanes."""
    weights: NDArray[np.float32]


@borrowing_kernel
def fill_panels(ranks: NDArray[np.int32], tiling: Tiling, start: int, stop: int) -> None:
    """Halved, average ranks keep their order and fit 16 bits."""
    for panel in range(start, stop):
        for position, row in enumerate(tiling.rows):
            for lane in range(PANEL):
                column = panel * PANEL + lane
                rank = ranks[column, row] >> 1 if column < len(ranks) else 0
                value = tiling.smallest + rank - 1 if rank else tiling.largest
                tiling.panels[panel, position, lane] = value


@borrowing_kernel
def scan_tiles(
    formula: Any,
    data: SearchData,
    tiling: Tiling,
    scratch: TileScratch,
    cutoffs: Candidates,
    limits: NDArray[np.float32],
    block: tuple[int, int, int, int],
    cursor: int,
    found: Candidates,
) -> tuple[int, int]:
    """Scan pairs of column blocks from `cursor` until they end or `found` could overflow.

    Returns the next cursor and the number found.
    """
    first_block, last_block, first_offset, last_offset = block
    width, n_blocks = last_offset - first_offset, len(tiling.panels) * PANEL // LANES
    n_found = n_offered = 0
    prepared, n_columns = -1, len(data.ranks)
    while cursor < (last_block - first_block) * width and n_offered + LANES**2 <= len(found):
        left = first_block + cursor // width
        right = left + first_offset + cursor % width
        cursor += 1
        if right >= n_blocks:
            continue
        if left != prepared:
            _fill_strips(data.ranks, tiling, left, scratch.strips)
            prepared = left
        for strip in range(LANES // STRIP):
            _count_tile(tiling, scratch, strip, right)
            for member in range(STRIP):
                a, sides = left * LANES + strip * STRIP + member, scratch.counts[member]
                tables = Tables(sides, sides[COMPLETE], scratch.weights, tiling.orders)
                if tiling.has_gaps:
                    fill_weights(tables.totals, scratch.weights)
                passed = may_pass(formula, tables, limits)
                while passed:
                    lane = lowest_bit(passed)
                    passed &= passed - 1
                    b = right * LANES + lane
                    if not tiling.offsets[0] <= b - a < tiling.offsets[1] or b >= n_columns:
                        continue
                    score, swap = exact_score(formula, data, tables, (lane, a, b))
                    if score > 0 and score >= cutoffs[0]["score"]:
                        n_found += offer(data, cutoffs, (0, a, b), (score, swap), found[n_found:])
                        n_offered += 1
    return cursor, n_found


@helper
def _fill_strips(
    ranks: NDArray[np.int32], tiling: Tiling, block: int, strips: NDArray[np.int32]
) -> None:
    # A 32-bit value spreads over a vector straight from memory; a 16-bit one costs a shuffle.
    mask, copies = (0xFFFF, 0x10001) if tiling.panels.itemsize == 2 else (-1, 1)
    for member in range(LANES):
        column, strip, slot = block * LANES + member, member // STRIP, member % STRIP
        for position, row in enumerate(tiling.rows):
            rank = ranks[column, row] >> 1 if column < len(ranks) else 0
            strips[AT_LEAST, strip, position, slot] = (tiling.smallest + rank & mask) * copies
            if tiling.orders == 2:
                value = tiling.smallest + max(rank - 1, 0)
                strips[ABOVE, strip, position, slot] = (value & mask) * copies
            if tiling.has_gaps:
                value = tiling.largest if rank else tiling.smallest
                strips[COMPLETE, strip, position, slot] = (value & mask) * copies


@inlined
def _count_tile(tiling: Tiling, scratch: TileScratch, strip: int, block: int) -> None:
    n_classes, ones = scratch.counts.shape[2], load(tiling.ones, 0, PANEL)
    for kind in range(3):
        if (kind == ABOVE and tiling.orders == 1) or (kind == COMPLETE and not tiling.has_gaps):
            continue
        for part in range(LANES // PANEL):
            panel = tiling.panels[block * (LANES // PANEL) + part]
            previous = -1
            for run in range(len(tiling.runs)):
                group, start, stop = tiling.runs[run, 0], tiling.runs[run, 1], tiling.runs[run, 2]
                place = start, stop, tiling.runs[run, 3] * len(tiling.rows)
                counters = _count_run(
                    scratch.strips[kind, strip], panel, ones, tiling.addends, place
                )
                for member in range(STRIP):
                    at = ((member * 3 + kind) * n_classes + group) * LANES + part * PANEL
                    counts = convert(counters[member], np.int32)
                    if group == previous:
                        counts = counts + load(scratch.counts, at, PANEL)
                    store(scratch.counts, at, counts)
                previous = group


@inlined
def _count_run(
    strip: NDArray[np.int32],
    panel: NDArray[Any],
    ones: Lanes,
    addends: Any,
    place: tuple[int, int, int],
) -> tuple[Lanes, ...]:
    c0 = c1 = c2 = c3 = c4 = c5 = c6 = c7 = ones ^ ones
    for row in range(place[0], place[1]):
        right, at = load(panel, row * PANEL, PANEL), row * STRIP
        step = ones if addends is None else spread(addends, place[2] + row, right)
        c0 = _add(c0, spread(strip, at, right) > right, step, addends)
        c1 = _add(c1, spread(strip, at + 1, right) > right, step, addends)
        c2 = _add(c2, spread(strip, at + 2, right) > right, step, addends)
        c3 = _add(c3, spread(strip, at + 3, right) > right, step, addends)
        c4 = _add(c4, spread(strip, at + 4, right) > right, step, addends)
        c5 = _add(c5, spread(strip, at + 5, right) > right, step, addends)
        c6 = _add(c6, spread(strip, at + 6, right) > right, step, addends)
        c7 = _add(c7, spread(strip, at + 7, right) > right, step, addends)
    return c0, c1, c2, c3, c4, c5, c6, c7


@inlined
def _add(total: Lanes, chosen: Lanes, step: Lanes, addends: Any) -> Lanes:
    if addends is None:
        return count_where(total, chosen, step)
    return total + where(chosen, step, step ^ step)
