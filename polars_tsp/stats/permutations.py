"""Permuted labelings, and the p-values that they give."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Codes, Reals, Strata
from polars_tsp.stats.r_random import RStream

RUN = 5
"""About how many like units change places, where there are covariates."""
_SMALL_BLOCK = 4 * RUN

# Scores that are equal on paper can differ in their last bits, and must count as equal.
ROUNDING = 1e-12

ALPHA = 0.05
"""What has an adjusted p-value of at most this holds up."""


class Runs(NamedTuple):
    """Units that are alike under the null model, and so may change places."""

    codes: Strata
    first_rows: NDArray[np.int32]
    likeness: Reals
    """Measures × units, on which they were matched."""
    block_sizes: NDArray[np.intp]
    """Of the block from which each unit's run was cut."""


def draw_permutations(stream: RStream, groups: NDArray[np.int32], count: int) -> NDArray[np.int32]:
    """`count` row orders; `labels[orders[p]]` is labeling p. With one group, R's `sample(y)`."""
    by_group = np.argsort(groups, kind="stable").astype(np.int32)
    shuffles = stream.shuffles(np.bincount(groups).tolist(), count)
    if not groups.any():
        return shuffles
    orders = np.empty_like(shuffles)
    orders[:, by_group] = by_group[shuffles]
    return orders


def p_values(observed: Reals, null: Reals) -> Reals:
    """(1 + null scores at or above each observed one) / (1 + null scores); 1 where it is NaN."""
    ordered = np.sort(np.where(np.isnan(null), -np.inf, null), axis=None)
    known = np.where(np.isnan(observed), -np.inf, observed)
    below = np.searchsorted(ordered, less_rounding(known), side="left")
    return (1 + ordered.size - below) / (1 + ordered.size)


def less_rounding(scores: Reals) -> Reals:
    """The least values that still count as equal to `scores`."""
    return scores - ROUNDING * np.maximum(1.0, np.abs(scores))


def largest(scores: list[Reals]) -> Reals:
    """Each labeling's best score, or −∞ if it has none."""
    return np.array([np.fmax.reduce(each, initial=-np.inf) for each in scores])


def critical_value(null: Reals) -> float | None:
    """What a score must exceed to hold up, or None if there are too few permutations."""
    allowed = np.count_nonzero(np.arange(1, len(null) + 1) / (1 + len(null)) <= ALPHA)
    return float(np.sort(null)[-allowed]) if allowed else None


def swap_by_odds(orders: NDArray[np.int32], classes: Codes, matched: Runs, stream: RStream) -> None:
    """A small block has no like units, so there each arrangement gets its fitted probability."""
    runs, _, fitted, sizes = matched
    small = np.flatnonzero(sizes < _SMALL_BLOCK)
    if not len(small):
        return
    # An intercept for each block of m overstates the log odds by m / (m − 1).
    logs = np.log(np.maximum(fitted, 1e-12)) * (1 - 1 / sizes)
    for _ in range(2 * np.bincount(runs[small]).max()):
        lined = small[np.lexsort((stream.uniforms(len(small)), runs[small]))]
        places = np.arange(len(lined)) - np.searchsorted(runs[lined], runs[lined])
        seconds = np.flatnonzero(places % 2)
        i, j = lined[seconds - 1], lined[seconds]
        a, b = orders[:, i], orders[:, j]
        gain = logs[classes[b], i] - logs[classes[a], i] + logs[classes[a], j] - logs[classes[b], j]
        swap = stream.uniforms(gain.size).reshape(gain.shape) * (1 + np.exp(-gain)) < 1
        orders[:, i], orders[:, j] = np.where(swap, b, a), np.where(swap, a, b)
