"""Keeps sequencing depth from passing for biology.

Ranks within a sample ignore its depth until counts hit zero. Two genes that are both 0 tie, so
in a shallower class a ≥ b holds more often with no change in either gene.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from polars_tsp._parallel import spans
from polars_tsp._permutations import draw_permutations, p_values
from polars_tsp._rng import RStream
from polars_tsp.errors import InputError, ref

WIDE = 50
MANY_ZEROS = 0.05
CLEAR_GAP = 0.02
CLEAR_P_VALUE = 0.001
TRIMMED_SHARE = 0.1

_THIN_OR_KEEP = (
    f"Pass {ref('depth', 'thin')} to bring raw counts to equal depth, or {ref('depth', 'keep')}"
)
_PERMUTATIONS = 1999
_CELLS_AT_ONCE = 2**22
_DEEPEST = 10**9  # numpy's sampler stops here.


def refuse_unequal_depth(
    values: NDArray[np.float64],
    labels: NDArray[np.int16],
    label_names: Sequence[str],
    strata: NDArray[np.int32],
    remedy: str = _THIN_OR_KEEP,
) -> None:
    """Refuse a wide table with many zeros whose share per sample clearly follows the labels."""
    if values.shape[1] < WIDE:
        return
    zeros, measured = _zeros(values), ~np.isnan(values)
    means = np.bincount(labels, _shares(zeros, measured)) / np.bincount(labels)
    if means.max() < MANY_ZEROS or np.ptp(means) < CLEAR_GAP:
        return
    most, least = int(means.argmax()), int(means.argmin())
    typical = _typical_columns(zeros[labels == most], zeros[labels == least])
    if _p_value(_shares(zeros & typical, measured & typical), labels, strata) <= CLEAR_P_VALUE:
        raise InputError(
            f"Sequencing depth seems to differ between classes: {means[most]:.1%} of the values "
            f"are zero in {label_names[most]!r} and {means[least]:.1%} in {label_names[least]!r} "
            "(or, on a log scale, at the sample's floor). "
            f"That alone makes pairs significant. {remedy} if the zeros are the biology."
        )


def _zeros(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Zeros, also where log-CPM or the like has moved them: values tied at a sample's least."""
    least = values == np.fmin.reduce(values, axis=1, keepdims=True)
    return np.asarray((values == 0) | (least & (least.sum(axis=1, keepdims=True) > 1)))


def _shares(zeros: NDArray[np.bool_], measured: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.asarray(zeros.sum(axis=1) / np.maximum(measured.sum(axis=1), 1))


def _typical_columns(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Columns with zeros, less those whose share of them differs most between two classes.

    Depth moves the zeros of nearly all genes. A few genes that are switched off are biology.
    """
    typical = np.asarray(first.any(axis=0) | second.any(axis=0))
    by_gap = np.argsort(first.mean(axis=0) - second.mean(axis=0), kind="stable")
    by_gap = by_gap[typical[by_gap]]
    trimmed = int(TRIMMED_SHARE * len(by_gap))
    typical[by_gap[:trimmed]] = typical[by_gap[::-1][:trimmed]] = False
    return typical


def _p_value(
    shares: NDArray[np.float64], labels: NDArray[np.int16], strata: NDArray[np.int32]
) -> float:
    """A permutation Kruskal–Wallis test. Its own seed keeps the verdict the same in every run."""
    ordered = np.sort(shares)
    ranks = np.searchsorted(ordered, shares) + np.searchsorted(ordered, shares, side="right")
    centred, sizes = ranks / len(ranks) - 1, np.bincount(labels)

    def between_classes(order: NDArray[np.int32]) -> float:
        return float(np.sum(np.bincount(labels[order], centred) ** 2 / sizes))

    stream = RStream(0)
    null = [
        between_classes(order)
        for start, stop in spans(_PERMUTATIONS, _CELLS_AT_ONCE // len(labels))
        for order in draw_permutations(stream, strata, stop - start)
    ]
    observed = between_classes(np.arange(len(labels), dtype=np.int32))
    return float(p_values(np.array([observed]), np.array(null))[0])


def thin(
    values: NDArray[np.float64], names: Sequence[str], seed: int
) -> tuple[NDArray[np.float64], str]:
    """Each sample cut down at random to the smallest total count, and a sentence that says so."""
    missing = np.isnan(values)
    is_count = missing | (np.isfinite(values) & (values >= 0) & (values == np.floor(values)))
    if not is_count.all():
        row, column = np.unravel_index(is_count.argmin(), values.shape)
        raise InputError(
            f"{ref('depth', 'thin')} needs raw counts, but {names[column]!r} holds "
            f"{values[row, column]:g}. Give the counts as they were before any normalisation, and "
            f"{ref('exclude')} other columns."
        )
    totals = np.nansum(values, axis=1)
    if totals.min() == 0 or totals.max() >= _DEEPEST:
        odd = totals.argmin() if totals.min() == 0 else totals.argmax()
        raise InputError(
            f"{ref('depth', 'thin')} needs totals from 1 to under {_DEEPEST:,}, but sample "
            f"{odd + 1} has {totals[odd]:,.0f}. Drop that sample."
        )
    depth, random = int(totals.min()), np.random.default_rng(seed % 2**32)
    thinned = np.empty_like(values)
    for row, counts in enumerate(values):
        thinned[row] = random.multivariate_hypergeometric(np.nan_to_num(counts).astype(int), depth)
    thinned[missing] = np.nan
    return thinned, (
        f"Each sample was thinned at random to {depth:,} counts, the smallest total; "
        f"the median total was {np.median(totals):,.0f}."
    )
