"""Relief by hits and misses: a good feature differs more from near misses than from near hits."""

import numpy as np

from polars_tsp.relief.neighbourhoods import at_neighbours
from polars_tsp.relief.scan import NeighbourScan
from polars_tsp.stats.arrays import Indices, Reals


def class_scores(scan: NeighbourScan, largest_class: int) -> Reals:
    """Labelings × features."""
    depth = scan.rule.depth(largest_class)

    def sums_of(tiles: range, targets: Indices) -> Reals:
        found = scan.find(targets)
        if scan.settings.estimator.merit:
            same = scan.scored is scan.metric
            whole = found.distances if same else scan.scored.distances(targets)
            # A neighbour that differs in nothing makes its list's sums NaN, which count as 0.
            with np.errstate(divide="ignore", invalid="ignore"):
                found.lists.weights[:] /= at_neighbours(whole, found.lists)
        return scan.sums(scan.scored, found, tiles, depth)

    best = [total.max(axis=1)[:, :count] for total, count in scan.totals(sums_of, depth)]
    return np.asarray(np.hstack(best) / len(scan.targets))
