"""Relief for classes: a good feature differs from near misses more than from near hits."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.relief.nearby import grid_of, nearby_distances
from polars_tsp.relief.neighbours import (
    at_neighbours,
    count_neighbours,
    hit_and_miss,
    nearest_by_class,
)
from polars_tsp.relief.sweep import Found, Sweep
from polars_tsp.relief.table import EPSILON, Indices, Reals


def class_scores(sweep: Sweep, labelings: NDArray[np.int32], factors: Reals) -> Reals:
    """Labelings × features. All labelings have the same class sizes, hence the same `factors`."""
    settings, estimator = sweep.settings, sweep.settings.estimator
    sizes = np.bincount(labelings[0], minlength=len(factors))
    depth = int(sizes.max()) if estimator.search == "best_k" else 1
    k = count_neighbours(labelings.shape[1], settings)
    alone = len(labelings) == 1 and estimator.search == "k_nearest"
    grid = grid_of(sweep.metric, labelings[0], len(sizes), k) if alone else None

    def sums_of(targets: Indices, tiles: range) -> Reals:
        near = grid and nearby_distances(sweep.metric, grid, targets, k)
        distances, orders = near or (sweep.metric.distances(targets), None)
        if estimator.search == "hit_and_miss":
            found, floor = hit_and_miss(distances, targets, labelings, settings), 0.0
        else:
            found = nearest_by_class(distances, targets, labelings, sizes, settings, orders)
            floor = EPSILON
        if estimator.merit:
            whole = distances if sweep.scored is sweep.metric else sweep.scored.distances(targets)
            # A neighbour that differs in nothing makes its list's sums NaN, which count as 0.
            with np.errstate(divide="ignore", invalid="ignore"):
                np.divide(found.weights, at_neighbours(whole, found), out=found.weights)
        block = Found(targets, distances, found, factors.take(labelings.T[targets], axis=0))
        return sweep.sums(sweep.scored, block, tiles, depth, floor)

    best = [total.max(axis=1)[:, :count] for total, count in sweep.totals(sums_of, depth)]
    return np.asarray(np.hstack(best) / len(sweep.targets))
