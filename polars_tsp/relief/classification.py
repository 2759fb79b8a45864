"""Relief by hits and misses: a good feature differs more from near misses than from near hits."""

import numpy as np

from polars_tsp.relief.neighbours import at_neighbours
from polars_tsp.relief.sweep import Sweep
from polars_tsp.relief.table import Indices, Reals


def class_scores(sweep: Sweep, largest_class: int) -> Reals:
    """Labelings × features."""
    depth = sweep.rule.depth(largest_class)

    def sums_of(targets: Indices, tiles: range) -> Reals:
        found = sweep.find(targets)
        if sweep.settings.estimator.merit:
            same = sweep.scored is sweep.metric
            whole = found.distances if same else sweep.scored.distances(targets)
            # A neighbour that differs in nothing makes its list's sums NaN, which count as 0.
            with np.errstate(divide="ignore", invalid="ignore"):
                found.lists.weights[:] /= at_neighbours(whole, found.lists)
        return sweep.sums(sweep.scored, found, tiles, depth)

    best = [total.max(axis=1)[:, :count] for total, count in sweep.totals(sums_of, depth)]
    return np.asarray(np.hstack(best) / len(sweep.targets))
