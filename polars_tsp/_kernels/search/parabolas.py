"""What more than two classes accept, where no row is missing.

Information is a sum of one term a class, and a parabola lies above each term. Stairs above each
parabola are coarser, but can be added up without leaving the bit planes, so they go first.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import implements, inlined
from polars_tsp._kernels.lanes import Lanes, convert, item, lowest_bit, splat, store, to_bits
from polars_tsp._kernels.search import LANES, Singles
from polars_tsp._kernels.search.acceptance import (
    Acceptance,
    bound_sides,
    fill_entry,
    find_entry,
    last_accepted,
    term,
    words_not_accepted,
)
from polars_tsp._kernels.search.batches import Batch, sum_at
from polars_tsp._kernels.search.bitplanes import WORDS, Words, add_sum, read_sums, words_with_bits
from polars_tsp._kernels.search.stairs import DISTANCE_BITS, STEPS, climb, measure


class Parabolas(NamedTuple):
    acceptance: Acceptance
    shapes: Singles
    """For each entry and class, the centre and the curvature."""
    stairs: NDArray[np.int64]
    """For each entry and class, the distance at which each step starts, and last the centre."""
    count_depth: int
    """The bits of the largest class's size."""
    total: Words
    """Scratch planes for a side's sum over the classes, and for its distance from a centre."""
    distances: Words


@implements(fill_entry, Parabolas, inline=False)
def _fill_entry(region: Parabolas, size: int, missing: int, entry: int) -> None:
    acceptance = region.acceptance
    sizes, rows = acceptance.class_sizes, acceptance.n_rows
    # Each class starts one step up, so the cutoff holds until they have climbed `STEPS` more.
    step_height = max(acceptance.cutoff, 0.0) / (len(sizes) + STEPS - 1)
    for group in range(len(sizes)):
        totals, centre, curvature = (rows, size, sizes[group]), size * sizes[group] / rows, 0.0
        # A term over the squared distance is convex as well, so it is highest at an end.
        for up in range(2):
            count = last_accepted(acceptance, totals, up)[1]
            ratio = term(acceptance, totals, count) / ((count - centre) * (count - centre))
            curvature = ratio if ratio > curvature else curvature
        region.shapes[entry, group, 0], region.shapes[entry, group, 1] = centre, curvature

        if group == len(sizes) - 1:  # It is counted by what the others have.
            centre = size - centre
        stairs, beyond = region.stairs[entry, group], 0.5 + abs(centre - int(centre) - 0.5)
        stairs[STEPS] = int(centre)
        for step in range(STEPS):
            reach = math.sqrt((step + 1) * step_height / curvature) if curvature > 0 else 0.0
            stairs[step] = math.ceil(min(max(reach - beyond, 0.0), 2.0**DISTANCE_BITS - 1))


@implements(bound_sides, Parabolas)
def _bound_sides(region: Parabolas, batch: Batch, slot: int) -> bool:
    return False


@implements(words_not_accepted, Parabolas)
def _words_not_accepted(region: Parabolas, batch: Batch, slot: int, words: int, depth: int) -> int:
    pair, last = batch.pairs[slot], len(region.acceptance.class_sizes) - 1
    if pair["missing"]:
        return words
    cutoff, words = splat(np.float32(region.acceptance.cutoff), LANES), 0
    for kind in range(pair["orders"]):
        side = batch.sides[slot, kind]
        entry = find_entry(region, side["size"], pair["missing"])
        shapes = region.shapes[entry]
        doubtful = _words_above_stairs(region, batch, (slot, kind, entry), depth)
        while doubtful:
            word = lowest_bit(doubtful)
            doubtful &= doubtful - 1
            rest, height = splat(np.int32(side["size"]), LANES), splat(np.float32(0), LANES)
            for group in range(last):
                at = sum_at(batch, slot, kind, group)
                count = read_sums(batch.sums, at, region.count_depth, word, side["excess"])
                rest, height = rest - count, height + _height(shapes, group, count)
            height = height + _height(shapes, last, rest)
            words |= (to_bits(cutoff > height) != -1) << word
    return words


@inlined
def _words_above_stairs(
    region: Parabolas, batch: Batch, place: tuple[int, int, int], depth: int
) -> int:
    """`place` is the slot, the kind of side and its entry."""
    (slot, kind, entry), total, distances = place, region.total, region.distances
    stairs, last = region.stairs[entry], len(region.acceptance.class_sizes) - 1
    excess, zero = batch.sides[slot, kind]["excess"], splat(0, WORDS)
    climbed, far = (zero, zero, zero, zero), zero
    for plane in range(len(total)):
        store(total, plane * WORDS, zero)
    for group in range(last):
        at, first = sum_at(batch, slot, kind, group), group * (STEPS + 1)
        far = far | measure(batch.sums, at, depth, item(stairs, first + STEPS) + excess, distances)
        climbed = climb(climbed, distances, stairs, first)
        add_sum(batch.sums, at, depth, total, 0)
    far = far | measure(total, 0, len(total), stairs[last, STEPS] + last * excess, distances)
    return words_with_bits(far | climb(climbed, distances, stairs, last * (STEPS + 1))[3])


@inlined
def _height(shapes: Singles, group: int, count: Lanes) -> Lanes:
    off = convert(count, np.float32) - splat(item(shapes, 2 * group), LANES)
    return off * off * splat(item(shapes, 2 * group + 1), LANES)
