"""`binary_evaluation`: a feature is scored by the best of the two-level features made from it."""

from collections.abc import Mapping
from itertools import chain, combinations, islice

import numpy as np

from polars_tsp.relief.draws import all_cuts
from polars_tsp.relief.options import Settings
from polars_tsp.relief.table import ReliefTable, require_room
from polars_tsp.stats.arrays import Indices, Reals


def two_level_features(
    table: ReliefTable, drawn_cuts: Mapping[int, Reals], settings: Settings
) -> tuple[ReliefTable, Indices]:
    """The derived features, and the position of the feature that each comes from."""
    most = settings.discretization_sample or 1
    cuts = {
        f: drawn_cuts[f] if f in drawn_cuts else all_cuts(table.values[f])
        for f in np.flatnonzero(table.levels == 0).tolist()
    }
    counts = [
        min(most, 2 ** (levels - 1) - 1) if levels else len(cuts[f])
        for f, levels in enumerate(table.levels.tolist())
    ]
    require_room(table.n_rows, sum(counts), "Lower discretization_sample, or use fewer features.")
    values, stop = np.empty((sum(counts), table.n_rows)), 0
    for f, column in enumerate(table.values):
        start, stop = stop, stop + counts[f]
        if f in cuts:
            values[start:stop] = column <= cuts[f][:, None]
        else:
            others = range(1, table.levels[f])
            subsets = chain.from_iterable(combinations(others, n) for n in range(len(others)))
            for derived, subset in enumerate(islice(subsets, counts[f]), start):
                values[derived] = np.isin(column, (0, *subset))
        values[start:stop, np.isnan(column)] = np.nan
    return ReliefTable.of(values, np.full(stop, 2)), np.repeat(np.arange(table.n_features), counts)


def best_by_source(scores: Reals, sources: Indices, n_features: int) -> Reals:
    """Labelings × features from labelings × derived features; NaN for a feature with none."""
    best = np.full((len(scores), n_features), np.nan)
    np.fmax.at(best.T, sources, scores.T)
    return best
