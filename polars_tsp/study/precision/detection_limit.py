"""Low values that were imputed, under a limit of detection that follows the target.

However they were filled in, the samples with the higher limit have few values just under it, and
make up for that further down. Above it, all samples are alike.
"""

import numpy as np

from polars_tsp._core.notes import Note
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.precision.comparison import by_level, level_means
from polars_tsp.study.subsample import some_columns

_CELLS_A_BIN, _MOST_BINS = 40, 40
_HIGHEST = 0.8
_DESERTED = 0.5
_CLEAR = 1e-4
_LEFT_OVER = 0.25


def floor_at_limit(
    measurements: FeatureMatrix, test: AssociationTest
) -> tuple[FeatureMatrix, list[Note]]:
    """With all values under the highest limit raised to it. Features may each have their own."""
    test, values = by_level(test), some_columns(measurements)
    if (limit := _limit(values, test)) is not None:
        floors, where = np.full(measurements.shape[1], limit), f"{limit:.4g}"
        share = float(np.mean(values <= limit))
    elif (place := _limit(fractional_ranks(values.T).T, test)) is not None:
        blocks = measurements.column_blocks(np.arange(measurements.shape[1]))
        floors = np.concatenate([_quantiles(block, place) for _, block in blocks])
        share, where = place, "each feature's own limit"
    else:
        return measurements, []
    fact = (
        f"The limit of detection seems to differ with {test.outcome.name!r}, and values under it "
        f"to have been imputed. In all samples, the lowest {share:.0%} of the values were raised "
        f"to {where}."
    )
    floored = measurements.mapped(lambda _, block: np.maximum(block, floors))
    return floored, [Note("precision.detection_limit", "change", fact)]


def _quantiles(values: Reals, place: float) -> Reals:
    at = (place * (~np.isnan(values)).sum(axis=0)).astype(np.intp)
    return np.asarray(np.take_along_axis(np.sort(values, axis=0), at[None], axis=0)[0])


def _limit(values: Reals, test: AssociationTest) -> float | None:
    seen, levels = ~np.isnan(values), test.levels.astype(np.int32)
    n_bins = min(
        int(np.bincount(levels).min() * seen.mean(axis=0).sum()) // _CELLS_A_BIN, _MOST_BINS
    )
    if n_bins < 5:
        return None
    pooled = np.sort(values[seen])
    edges = np.unique(pooled[np.arange(1, n_bins) * len(pooled) // n_bins])
    # NaN sorts last, so it lies under no edge.
    under = np.array([np.searchsorted(row, edges, "right") for row in np.sort(values, axis=1)])
    under = under / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    shares = np.diff(under, axis=1, prepend=0)
    means, z = level_means(shares, levels), test.z_scores(shares)
    sparse = means.min(axis=0) < _DESERTED * means.max(axis=0)
    deserted = np.flatnonzero(sparse & (z >= test.z_at(_CLEAR)))
    if not len(deserted):
        return None
    # The limit lies within the next bin, or further up if detection sets in gradually.
    alike = np.flatnonzero((z < test.z_at(0.05)) & (np.arange(len(z)) > deserted[-1]))
    if not len(alike) or under[:, top := alike[0]].mean() > _HIGHEST:
        return None
    gaps = np.ptp(level_means(under, levels), axis=0)
    differs = test.is_associated(under[:, top], 0.01) and gaps[top] > _LEFT_OVER * gaps[:top].max()
    return None if differs else float(edges[top])
