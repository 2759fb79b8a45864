"""The rows on each side of a pair, as bits."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import inlined
from polars_tsp._kernels.lanes import count_bits, item, load, put, splat, to_bits

Bits = NDArray[np.uint32]

ROW_WORD = 32
BELOW, AT_MOST, MISSING = 0, 1, 2
"""The rows with a < b, which settle a ≥ b; with a ≤ b, which settle b ≥ a; and with neither."""


@inlined
def compare(
    ranks: NDArray[np.int32],
    a: int,
    b: int,
    rows: tuple[Bits, Bits],
    has: tuple[bool, bool],
    bits: Bits,
) -> tuple[int, int, int, tuple[int, int]]:
    """Fill 3 × words of `bits`: the last two kinds only if the table `has` ties, and gaps.

    `rows` are the real ones and a reference. Gives the count of each kind, and then that of the
    first two within the reference.
    """
    (real_rows, reference), (has_ties, has_gaps) = rows, has
    zero, stride, n_words = splat(np.int32(0), ROW_WORD), ranks.shape[1], len(real_rows)
    n_below = n_at_most = n_missing = shared_below = shared_at_most = 0
    for word in range(n_words):
        first = load(ranks, a * stride + word * ROW_WORD, ROW_WORD)
        second = load(ranks, b * stride + word * ROW_WORD, ROW_WORD)
        below, complete = to_bits(second > first), np.int64(item(real_rows, word))
        if has_gaps:
            missing = complete ^ to_bits((first > zero) & (second > zero))
            below, complete = below & ~missing, complete ^ missing
            put(bits, MISSING * n_words + word, missing)
            n_missing += count_bits(missing)
        if has_ties:
            at_most = to_bits(second >= first) & complete
            put(bits, AT_MOST * n_words + word, at_most)
            n_at_most += count_bits(at_most)
            shared_at_most += count_bits(at_most & np.int64(item(reference, word)))
        put(bits, BELOW * n_words + word, below)
        n_below += count_bits(below)
        shared_below += count_bits(below & np.int64(item(reference, word)))
    return n_below, n_at_most, n_missing, (shared_below, shared_at_most)


@inlined
def take_other_side(bits: Bits, kind: int, real_rows: Bits) -> None:
    for word in range(len(real_rows)):
        bits[kind, word] ^= real_rows[word] ^ bits[MISSING, word]
