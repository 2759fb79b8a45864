"""Sums for a register full of labelings at once, sliced by bit.

One bit of a row's value is a vector with a bit a labeling. Adding rows with bitwise full adders
gives planes, plane p holding bit p of every labeling's sum. That takes three to six
instructions a row, and needs no population count, which many CPUs lack for vectors.

A sum is given as an array, the flat position of its first plane, and its depth in planes.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import inlined
from polars_tsp._kernels.lanes import (
    HAS_AVX512,
    Lanes,
    compress,
    convert,
    count_bits,
    from_bits,
    full_add,
    item,
    load,
    majority,
    splat,
    spread,
    store,
    to_bits,
    where,
)
from polars_tsp._kernels.search import LANES

Words: TypeAlias = NDArray[np.int64]

WORDS = 8 if HAS_AVX512 else 4  # One register, so that eight planes stay in registers.
CHUNK = WORDS * LANES
ROWS_AT_ONCE = 16
PLANES_AT_ONCE = 8

_LISTED = 16 if HAS_AVX512 else 8
_STARTS = np.arange(_LISTED, dtype=np.int32) * np.int32(WORDS)
# For each byte, where its set bits' rows start in an array of rows × WORDS.
_SET_BITS = np.array(
    [sorted(range(8), key=lambda bit: not byte >> bit & 1) for byte in range(256)], dtype=np.int32
) * np.int32(WORDS)
# For each byte, a word of ones for each of its bits that is clear.
CLEAR_BITS = (np.arange(256)[:, None] >> np.arange(8) & 1) - 1


if HAS_AVX512:

    @inlined
    def _set_rows(bits: int, first: Lanes) -> Lanes:
        return compress(first + load(_STARTS, 0, _LISTED), from_bits(bits, _LISTED))

else:

    @inlined
    def _set_rows(bits: int, first: Lanes) -> Lanes:
        return first + load(_SET_BITS, 8 * bits, _LISTED)


@inlined
def list_rows(bits: int, first_row: int, rows: NDArray[np.int32], end: int) -> int:
    """Append where the set ones of 32 rows start, and return the list's new end."""
    for shift in range(0, 32, _LISTED):
        part, start = bits >> shift & (1 << _LISTED) - 1, np.int32((first_row + shift) * WORDS)
        store(rows, end, _set_rows(part, splat(start, _LISTED)))
        end += count_bits(part)
    return end


@inlined
def close_list(rows: NDArray[np.int32], start: int, end: int, blank_row: int) -> int:
    """Fill a list up to whole steps of `add_rows` with an all-zero row, and return its end."""
    store(rows, end, splat(np.int32(blank_row * WORDS), ROWS_AT_ONCE))
    return end + (start - end) % ROWS_AT_ONCE


@inlined
def add_rows(
    members: Words,
    rows: NDArray[np.int32],
    span: tuple[int, int],
    sums: Words,
    places: tuple[int, int],
    depth: int,
) -> None:
    """Add a `span` of the listed `members` to the sum at one place, and store it at the other.

    Planes past the depth may hold anything.
    """
    (start, end), (before, at) = span, places
    p0, p1 = load(sums, before, WORDS), load(sums, before + WORDS, WORDS)
    p2, p3 = load(sums, before + 2 * WORDS, WORDS), load(sums, before + 3 * WORDS, WORDS)
    p4, p5 = load(sums, before + 4 * WORDS, WORDS), load(sums, before + 5 * WORDS, WORDS)
    p6, p7 = load(sums, before + 6 * WORDS, WORDS), load(sums, before + 7 * WORDS, WORDS)
    while True:
        # A lane overflows the registers at most once in 256 rows.
        overflow, stop = splat(0, WORDS), min(start + 256, end)
        while start < stop:
            p0, p1, p2, low = _add_eight(members, rows, start, p0, p1, p2)
            p0, p1, p2, high = _add_eight(members, rows, start + 8, p0, p1, p2)
            p3, carry = full_add(p3, low, high)
            p4, carry = p4 ^ carry, p4 & carry
            p5, carry = p5 ^ carry, p5 & carry
            p6, carry = p6 ^ carry, p6 & carry
            p7, overflow = p7 ^ carry, overflow | p7 & carry
            start += ROWS_AT_ONCE
        upper = PLANES_AT_ONCE * WORDS
        while upper < depth * WORDS:
            bits = load(sums, before + upper, WORDS)
            store(sums, at + upper, bits ^ overflow)
            overflow, upper = bits & overflow, upper + WORDS
        before = at
        if start >= end:
            break
    store(sums, at, p0)
    store(sums, at + WORDS, p1)
    store(sums, at + 2 * WORDS, p2)
    store(sums, at + 3 * WORDS, p3)
    store(sums, at + 4 * WORDS, p4)
    store(sums, at + 5 * WORDS, p5)
    store(sums, at + 6 * WORDS, p6)
    store(sums, at + 7 * WORDS, p7)


@inlined
def _add_eight(
    members: Words, rows: NDArray[np.int32], at: int, p0: Lanes, p1: Lanes, p2: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The rows meet each other first, so that few steps wait for the planes."""
    one, first = full_add(
        _row(members, rows, at), _row(members, rows, at + 1), _row(members, rows, at + 2)
    )
    other, second = full_add(
        _row(members, rows, at + 3), _row(members, rows, at + 4), _row(members, rows, at + 5)
    )
    one, third = full_add(one, other, _row(members, rows, at + 6))
    p0, fourth = full_add(p0, one, _row(members, rows, at + 7))
    twos, low = full_add(first, second, third)
    p1, high = full_add(p1, twos, fourth)
    p2, carry = full_add(p2, low, high)
    return p0, p1, p2, carry


@inlined
def _row(members: Words, rows: NDArray[np.int32], at: int) -> Lanes:
    return load(members, item(rows, at), WORDS)


@inlined
def add_sum(sums: Words, at: int, depth: int, total: Words, shift: int) -> None:
    """Add a sum, times 2 ** `shift`, to the planes of `total`."""
    zero = carry = splat(0, WORDS)
    for plane in range(shift, len(total)):
        bits = load(sums, at + (plane - shift) * WORDS, WORDS) if plane - shift < depth else zero
        bits, carry = full_add(load(total, plane * WORDS, WORDS), bits, carry)
        store(total, plane * WORDS, bits)


@inlined
def words_outside(sums: Words, at: int, depth: int, least: int, most: int) -> int:
    """A bit for each word of 64 labelings that has a sum under `least` or over `most`."""
    zero, every = splat(0, WORDS), splat(-1, WORDS)
    # The last carry of sum + ~bound tells sum > bound, and with a first carry, sum ≥ bound.
    reaches, exceeds = every, zero
    for low in range(0, depth, PLANES_AT_ONCE):
        least_bits, most_bits = 8 * (least >> low & 0xFF), 8 * (most >> low & 0xFF)
        for bit in range(PLANES_AT_ONCE):
            if low + bit == depth:
                break
            bits = load(sums, at + (low + bit) * WORDS, WORDS)
            reaches = majority(reaches, bits, spread(CLEAR_BITS, least_bits + bit, zero))
            exceeds = majority(exceeds, bits, spread(CLEAR_BITS, most_bits + bit, zero))
    return words_with_bits(exceeds | (reaches ^ every))


@inlined
def words_with_bits(plane: Lanes) -> int:
    zero = splat(0, WORDS)
    return int(to_bits((plane > zero) | (zero > plane)))


@inlined
def read_sums(sums: Words, at: int, depth: int, word: int, less: int) -> Lanes:
    """One word's 64 sums, each `less` some number, as int32 modulo 2 ** `depth`."""
    if depth <= 8:  # Bytes hold it all, in a quarter of the registers.
        byte = _add_byte(splat(np.int8(-less), LANES), sums, at + word)
        return convert(byte & splat(np.int8((1 << depth) - 1), LANES), np.int32)
    total = splat(np.int32(0), LANES)
    for low in range(depth - 1 & -8, -1, -8):
        byte = _add_byte(splat(np.int8(0), LANES), sums, at + low * WORDS + word)
        total = total * splat(np.int32(256), LANES) + convert(byte, np.int32)
    return total - splat(np.int32(less), LANES) & splat(np.int32((1 << depth) - 1), LANES)


@inlined
def _add_byte(byte: Lanes, sums: Words, at: int) -> Lanes:
    """Add what one word holds in eight planes."""
    for bit in range(8):
        is_set = from_bits(item(sums, at + bit * WORDS), LANES)
        byte = where(is_set, byte + splat(np.int8(1 << bit), LANES), byte)
    return byte
