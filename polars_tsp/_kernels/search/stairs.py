"""A rising step function of a sum's distance from a centre, for all labelings at once."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import inlined
from polars_tsp._kernels.lanes import Lanes, full_add, item, load, majority, splat, spread, store
from polars_tsp._kernels.search.bitplanes import CLEAR_BITS, WORDS, Words

STEPS = 8
DISTANCE_BITS = 6
"""A distance that needs more is past the last step."""

Climbed = tuple[Lanes, Lanes, Lanes, Lanes]  # Three planes of steps, and who has `STEPS` or more.


@inlined
def measure(sums: Words, at: int, depth: int, centre: int, distances: Words) -> Lanes:
    """Fill planes with the distance from `centre` or the next number. Gives who is too far."""
    zero = above = far = splat(0, WORDS)
    for plane in range(depth):
        bits, above = full_add(
            load(sums, at + plane * WORDS, WORDS), splat((centre >> plane & 1) - 1, WORDS), above
        )
        store(distances, plane * WORDS, bits)
    below = above ^ splat(-1, WORDS)
    for plane in range(DISTANCE_BITS, depth):
        far = far | load(distances, plane * WORDS, WORDS) ^ below
    for plane in range(DISTANCE_BITS):
        bits = load(distances, plane * WORDS, WORDS) ^ below if plane < depth else zero
        store(distances, plane * WORDS, bits)
    return far


@inlined
def climb(so_far: Climbed, distances: Words, starts: NDArray[np.int64], at: int) -> Climbed:
    """Add the number of steps that each distance reaches. Their `starts` are listed from `at`."""
    fourth = _reaches(distances, item(starts, at + 3))
    even = fourth ^ _reaches(distances, item(starts, at + 1))
    even = even ^ _reaches(distances, item(starts, at + 5))
    every = even
    for step in range(0, STEPS, 2):
        every = every ^ _reaches(distances, item(starts, at + step))
    ones, twos, fours, over = so_far
    twos, carry = full_add(twos, even, ones & every)
    fours, carry = full_add(fours, fourth, carry)
    return ones ^ every, twos, fours, over | carry | _reaches(distances, item(starts, at + 7))


@inlined
def _reaches(distances: Words, least: int) -> Lanes:
    reaches = splat(-1, WORDS)
    for plane in range(DISTANCE_BITS):
        clear = spread(CLEAR_BITS, 8 * least + plane, reaches)
        reaches = majority(reaches, load(distances, plane * WORDS, WORDS), clear)
    return reaches
