"""Relief for classes: a good feature differs from near misses more than from near hits."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp.relief.sweep import Block, Sweep, at_neighbours, no_neighbours, weighting_of
from polars_tsp.relief.table import EPSILON, Indices, Reals

if TYPE_CHECKING:
    from polars_tsp._kernels.relief.neighbours import Neighbours


def class_scores(sweep: Sweep, labelings: NDArray[np.int32], factors: Reals) -> Reals:
    """Labelings × features. All labelings have the same class sizes, hence the same `factors`."""
    estimator = sweep.settings.estimator
    sizes = np.bincount(labelings[0], minlength=len(factors))
    depth = int(sizes.max()) if estimator.search == "best_k" else 1

    def sums_of(targets: Indices, tiles: range) -> Reals:
        by_list = factors[labelings.T[targets]]
        distances = sweep.metric.distances(targets)
        if estimator.search == "hit_and_miss":
            found, floor = _hit_and_miss(sweep, targets, distances, labelings), 0.0
        else:
            found, floor = _by_class(sweep, targets, distances, labelings, sizes), EPSILON
        block = Block(targets, distances, found, np.ascontiguousarray(by_list))
        return sweep.sums(sweep.scored, block, tiles, depth, floor)

    best = [total.max(axis=1)[:, :count] for total, count in sweep.totals(sums_of, depth)]
    return np.hstack(best) / len(sweep.targets)


def _by_class(
    sweep: Sweep, targets: Indices, distances: Reals, labelings: NDArray[np.int32], sizes: Indices
) -> "Neighbours":
    from polars_tsp._kernels.relief.neighbours import find_by_class

    estimator = sweep.settings.estimator
    weighting = weighting_of(labelings.shape[1], sweep.settings)
    # One place beyond k shows whether a tie crosses the k-th.
    room = sizes if weighting.share_ties else np.minimum(sizes, len(weighting.by_rank) + 1)
    found = no_neighbours(len(targets), len(labelings), room)
    orders = np.argsort(distances, axis=1)
    find_by_class(
        distances, orders, targets, labelings, weighting, estimator.search == "best_k", found
    )
    if estimator.merit:
        whole = distances if sweep.scored is sweep.metric else sweep.scored.distances(targets)
        # A neighbour that differs in nothing makes its list's sums NaN, which then count as 0.
        with np.errstate(divide="ignore", invalid="ignore"):
            np.divide(found.weights, at_neighbours(whole, found), out=found.weights)
    return found


def _hit_and_miss(
    sweep: Sweep, targets: Indices, distances: Reals, labelings: NDArray[np.int32]
) -> "Neighbours":
    from polars_tsp._kernels.relief.neighbours import find_hit_and_miss

    shared = sweep.settings.ties == "shared"
    room = np.full(2, labelings.shape[1] if shared else 1)
    found = no_neighbours(len(targets), len(labelings), room)
    find_hit_and_miss(distances, targets, labelings, shared, found)
    return found
