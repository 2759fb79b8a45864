"""Residuals as small whole numbers, with a bound on what the rounding can hide."""

from math import comb
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.blas import serial_blas
from polars_tsp._core.parallel import spans
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search.adjusted_prefilter import Rounding
from polars_tsp._kernels.search.batches import FRACTION_BITS
from polars_tsp.stats.arrays import Reals, sum_by

_LEAST_SLACK, _MOST_SLACK = 0.5, 1.5
_RARE = 3.5
"""A correlation that few labelings pass. Like the slack, it is in standard deviations."""
_EXACT = 1e-9
_LABELINGS_A_PIECE = 64


def slack_for(n_columns: int, n_kept: int) -> float:
    """What rounding may hide. More saves bits and lets more through, so it suits a high cutoff."""
    cutoff = -NormalDist().inv_cdf(n_kept / (2 * max(comb(n_columns, 2), n_kept)))
    return float(np.clip(cutoff - _RARE, _LEAST_SLACK, _MOST_SLACK))


@serial_blas
def round_residuals(
    residuals: Reals, mixing: Reals, strata: NDArray[np.int32], weights: Reals, slack: float
) -> tuple[NDArray[np.uint8], int, Rounding]:
    """The addends of labelings × components × padded rows, their bits, and the way back.

    Undoing `mixing` may leave only two values in each row, as classes do. One bit then serves.
    """
    n_rows, unmixing = len(strata), np.linalg.pinv(mixing)
    pieces = [residuals[a:b, :, :n_rows] for a, b in spans(len(residuals), _LABELINGS_A_PIECE)]
    ends = np.array([(raw.min(0), raw.max(0)) for raw in (unmixing @ each for each in pieces)])
    low = ends[:, 0].min(axis=0)
    extents = np.maximum((ends[:, 1].max(axis=0) - low).max(axis=1), _EXACT)
    starts = np.flatnonzero(np.diff(strata, prepend=-1))

    def rounded(piece: Reals, bits: int) -> tuple[NDArray[np.uint8], float, Reals]:
        steps = extents[:, None] / (2**bits - 1)
        digits = np.rint((unmixing @ piece - low) / steps)
        errors = piece - mixing @ (low + digits * steps)
        squares = np.linalg.eigvalsh(errors / weights @ errors.swapaxes(1, 2)).max()
        sums = np.add.reduceat(errors, starts, axis=2)
        sums = np.concatenate([sums, sums.sum(axis=2, keepdims=True)], axis=2)
        return digits.astype(np.uint8), np.sqrt(squares), np.linalg.norm(sums, axis=1).max(axis=0)

    most_bits = min(8, 30 - FRACTION_BITS - n_rows.bit_length())
    enough = slack / np.sqrt(weights.sum())
    bits = next((b for b in range(1, most_bits) if rounded(pieces[0], b)[1] < enough), most_bits)
    digits, errors, error_sums = zip(*(rounded(piece, bits) for piece in pieces), strict=True)
    steps, offsets = extents / (2**bits - 1), aligned_zeros(residuals.shape[1:], np.float64)
    offsets[:, :n_rows] = low / steps[:, None]
    # The margin of safety in the prefilter's bounds covers an error that is only rounding.
    error = float(max(errors)) if max(errors) > _EXACT else 0.0
    by_stratum = np.max(error_sums, axis=0), sum_by(weights, strata)
    return np.concatenate(digits), bits, Rounding(offsets, mixing * steps, error, *by_stratum)


def round_vectors(vectors: Reals, weights: Reals) -> tuple[NDArray[np.uint8], Reals, float]:
    """Vectors × rows as bytes, less a constant; what 1 stands for in each; the error's length."""
    raised = vectors - vectors.min(axis=1, keepdims=True)
    steps = np.maximum(raised.max(axis=1), _EXACT) / 255
    digits = np.rint(raised / steps[:, None])
    errors = raised - digits * steps[:, None]
    return digits.astype(np.uint8), steps, float(np.sqrt(np.sum(errors**2 * weights)))
