"""Counters for 512 labelings at once, sliced by bit.

A row's membership of a class is 512 bits, one a labeling. Adding rows with bitwise full adders
gives planes of 512 bits, plane p holding bit p of every labeling's count. That takes under three
instructions a row, and needs no population count, which many CPUs lack for vectors.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, inlined
from polars_tsp._kernels.lanes import (
    Lanes,
    convert,
    count_bits,
    from_bits,
    full_add,
    item,
    load,
    splat,
    store,
    to_bits,
    where,
)
from polars_tsp._kernels.search.scores import LANES, Counts

Words: TypeAlias = NDArray[np.int64]

WORDS = 8
CHUNK = WORDS * LANES
ROWS_AT_ONCE = 16
_PLANES_IN_REGISTERS = 8

# For each byte, where its set bits' rows start in an array of rows × WORDS.
_SET_BITS = np.array(
    [sorted(range(8), key=lambda bit: not byte >> bit & 1) for byte in range(256)], dtype=np.int32
) * np.int32(WORDS)


@inlined
def list_rows(bits: NDArray[np.uint8], rows: NDArray[np.int32], blank_row: int) -> None:
    """List the positions of the rows whose bit is set, then some of an all-zero row."""
    count = 0
    for index in range(len(bits)):
        byte = np.int64(bits[index])
        store(rows, count, load(_SET_BITS, 8 * byte, 8) + splat(np.int32(8 * WORDS * index), 8))
        count += count_bits(byte)
    store(rows, count, splat(np.int32(blank_row * WORDS), ROWS_AT_ONCE))


@inlined
def add_rows(
    members: Words, rows: NDArray[np.int32], count: int, planes: Words, depth: int
) -> None:
    """Sum `count` listed rows of `members` into the first `depth` planes, and at least eight."""
    p0 = p1 = p2 = p3 = p4 = p5 = p6 = p7 = overflow = zero = splat(0, WORDS)
    for plane in range(_PLANES_IN_REGISTERS, depth):
        store(planes, plane * WORDS, zero)
    at = 0
    while at < count:
        p0, p1, p2, low = _add_eight(members, rows, at, p0, p1, p2)
        p0, p1, p2, high = _add_eight(members, rows, at + 8, p0, p1, p2)
        p3, carry = full_add(p3, low, high)
        p4, carry = p4 ^ carry, p4 & carry
        p5, carry = p5 ^ carry, p5 & carry
        p6, carry = p6 ^ carry, p6 & carry
        p7, overflow = p7 ^ carry, overflow | p7 & carry
        at += ROWS_AT_ONCE
        # A lane overflows the registers at most once in 256 rows.
        if depth > _PLANES_IN_REGISTERS and (at & 255 == 0 or at >= count):
            for plane in range(_PLANES_IN_REGISTERS, depth):
                bits = load(planes, plane * WORDS, WORDS)
                store(planes, plane * WORDS, bits ^ overflow)
                overflow = bits & overflow
    for plane, bits in enumerate((p0, p1, p2, p3, p4, p5, p6, p7)):
        store(planes, plane * WORDS, bits)


@inlined
def _add_eight(
    members: Words, rows: NDArray[np.int32], at: int, p0: Lanes, p1: Lanes, p2: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    p0, first = _add_two(members, rows, at, p0)
    p0, second = _add_two(members, rows, at + 2, p0)
    p1, low = full_add(p1, first, second)
    p0, first = _add_two(members, rows, at + 4, p0)
    p0, second = _add_two(members, rows, at + 6, p0)
    p1, high = full_add(p1, first, second)
    p2, carry = full_add(p2, low, high)
    return p0, p1, p2, carry


@inlined
def _add_two(members: Words, rows: NDArray[np.int32], at: int, p0: Lanes) -> Lanes:
    first, second = item(rows, at), item(rows, at + 1)
    return full_add(p0, load(members, first, WORDS), load(members, second, WORDS))


@inlined
def words_outside(planes: Words, depth: int, least: int, most: int) -> int:
    """A bit for each word of 64 labelings that has a count under `least` or over `most`."""
    zero, every = splat(0, WORDS), splat(-1, WORDS)
    # The last carry of count + ~bound tells count > bound, and with a first carry, count ≥ bound.
    reaches, exceeds = every, zero
    for plane in range(depth):
        bits = load(planes, plane * WORDS, WORDS)
        reaches = full_add(bits, splat((least >> plane & 1) - 1, WORDS), reaches)[1]
        exceeds = full_add(bits, splat((most >> plane & 1) - 1, WORDS), exceeds)[1]
    outside = exceeds | (reaches ^ every)
    return int(to_bits((outside > zero) | (zero > outside)))


@helper
def read_counts(planes: Words, word: int, size: int, counts: Counts) -> None:
    """One word's 64 counts for each class. The last class has what is left of `size` rows."""
    rest = splat(np.int32(size), LANES)
    for group in range(len(planes)):
        total = splat(np.int32(0), LANES)
        for low in range(planes.shape[1] - 8, -1, -8):
            byte = splat(np.int8(0), LANES)
            for bit in range(8):
                is_set = from_bits(planes[group, low + bit, word], LANES)
                byte = where(is_set, byte + splat(np.int8(1 << bit), LANES), byte)
            total = total * splat(np.int32(256), LANES) + convert(byte, np.int32)
        store(counts, group * LANES, total)
        rest = rest - total
    store(counts, len(planes) * LANES, rest)
