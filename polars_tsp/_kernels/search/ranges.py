"""What two classes accept: a range for the first class's count.

If rows are missing, the range is for that count plus the class's expected share of them, and holds
while its missing rows keep to a second range.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import implements
from polars_tsp._kernels.lanes import load, lowest_bit, splat, store
from polars_tsp._kernels.search.acceptance import (
    Acceptance,
    bound_sides,
    fill_entry,
    find_entry,
    last_accepted,
    words_not_accepted,
)
from polars_tsp._kernels.search.batches import Batch, sum_at
from polars_tsp._kernels.search.bitplanes import WORDS, Words, add_sum, words_outside
from polars_tsp._kernels.search.sides import MISSING

SHARE_BITS = 3
"""The first range counts in units of 2 ** −`SHARE_BITS` rows."""

_DEVIATIONS = 4.0  # Wider, and the first range shrinks; narrower, and more labelings lie outside.


class Ranges(NamedTuple):
    acceptance: Acceptance
    ends: NDArray[np.int64]
    """For each entry, the ends of both ranges, and the share with which a missing row counts."""
    total: Words
    """Scratch planes for a side's sum with its share of the missing rows."""


@implements(fill_entry, Ranges, inline=False)
def _fill_entry(region: Ranges, size: int, missing: int, entry: int) -> None:
    acceptance, ends = region.acceptance, region.ends[entry]
    sizes, rows = acceptance.class_sizes, acceptance.n_rows - missing
    expected = missing * sizes[0] / acceptance.n_rows
    reach = _DEVIATIONS * math.sqrt(expected * sizes[1] / acceptance.n_rows)
    fewest = max(int(expected - reach + 1), max(missing - sizes[1], 0))
    most = min(int(expected + reach), min(missing, sizes[0]))
    fewest, share = min(fewest, most), ((size << SHARE_BITS) + (rows >> 1)) // rows
    low, high = 0, acceptance.n_rows << SHARE_BITS
    for corner in range(4 if missing else 2):
        lacking, up = fewest if corner < 2 else most, corner & 1
        count = last_accepted(acceptance, (rows, size, sizes[0] - lacking), up)[0]
        end = (count << SHARE_BITS) + share * lacking
        low, high = (low, min(high, end)) if up else (max(low, end), high)
    ends[0], ends[1], ends[2], ends[3], ends[4] = low, high, fewest, most, share


@implements(bound_sides, Ranges)
def _bound_sides(region: Ranges, batch: Batch, slot: int) -> bool:
    pair = batch.pairs[slot]
    for kind in range(0 if pair["missing"] else pair["orders"]):
        side = batch.sides[slot, kind]
        entry = find_entry(region, side["size"], pair["missing"])
        side["least"] = (region.ends[entry, 0] >> SHARE_BITS) + side["excess"]
        side["most"] = (region.ends[entry, 1] >> SHARE_BITS) + side["excess"]
    return not pair["missing"]


@implements(words_not_accepted, Ranges)
def _words_not_accepted(region: Ranges, batch: Batch, slot: int, words: int, depth: int) -> int:
    pair, total = batch.pairs[slot], region.total
    if not pair["missing"]:
        return words
    lacking, words = sum_at(batch, slot, MISSING, 0), 0
    for kind in range(pair["orders"]):
        side = batch.sides[slot, kind]
        ends = region.ends[find_entry(region, side["size"], pair["missing"])]
        excess, digits = side["excess"] << SHARE_BITS, ends[4]
        at = sum_at(batch, slot, kind, 0) - SHARE_BITS * WORDS
        for plane in range(len(total)):
            held = SHARE_BITS <= plane < SHARE_BITS + depth
            bits = load(batch.sums, at + plane * WORDS, WORDS) if held else splat(0, WORDS)
            store(total, plane * WORDS, bits)
        while digits:
            add_sum(batch.sums, lacking, depth, total, lowest_bit(digits))
            digits &= digits - 1
        words |= words_outside(total, 0, len(total), ends[0] + excess, ends[1] + excess)
        words |= words_outside(batch.sums, lacking, depth, ends[2], ends[3])
    return words
