"""The rows on each side of a pair, as bits."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import inlined
from polars_tsp._kernels.lanes import count_bits, item, load, splat, to_bits

Bits = NDArray[np.uint32]

ROW_WORD = 32
BELOW, AT_MOST, MISSING = 0, 1, 2
"""The rows with a < b, which settle a ≥ b; with a ≤ b, which settle b ≥ a; and with neither."""


@inlined
def compare(
    ranks: NDArray[np.int32], a: int, b: int, real_rows: Bits, irregular: bool, bits: Bits
) -> tuple[int, int, int]:
    """Fill 3 × words of `bits`, and count each kind. If `irregular`, values may tie or lack."""
    zero, stride = splat(np.int32(0), ROW_WORD), ranks.shape[1]
    n_below = n_at_most = n_missing = 0
    for word in range(len(real_rows)):
        first = load(ranks, a * stride + word * ROW_WORD, ROW_WORD)
        second = load(ranks, b * stride + word * ROW_WORD, ROW_WORD)
        below = to_bits(second > first)
        if irregular:
            complete = to_bits((first > zero) & (second > zero))
            below, at_most = below & complete, to_bits(second >= first) & complete
            missing = complete ^ np.int64(item(real_rows, word))
            bits[AT_MOST, word], bits[MISSING, word] = at_most, missing
            n_at_most += count_bits(at_most)
            n_missing += count_bits(missing)
        bits[BELOW, word] = below
        n_below += count_bits(below)
    return n_below, n_at_most if irregular else n_below, n_missing


@inlined
def take_other_side(bits: Bits, kind: int, real_rows: Bits) -> None:
    for word in range(len(real_rows)):
        bits[kind, word] ^= real_rows[word] ^ bits[MISSING, word]
