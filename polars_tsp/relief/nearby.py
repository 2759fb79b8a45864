"""A fast path to one labeling's neighbours in a complete table of numbers. Loads numba."""

import numpy as np

from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.relief.nearby import (
    ROWS_AT_ONCE,
    Grid,
    fill_nearby_distances,
    fill_steps,
    list_nearby,
    place_nearby,
)
from polars_tsp.relief.metric import Metric
from polars_tsp.stats.arrays import Codes, Indices, Reals

_COARSEST = 128
_LEAST_SPAN = 16.0  # Keeps a sum over all features within 32 bits.
_STEEPEST = 1e300
_FEWEST_CELLS = 2**14
# With more of the rows nearby, it is quicker to measure them all.
_NEARBY_SHARE = 0.3


def grid_of(metric: Metric, labels: Codes, n_classes: int, k: int) -> Grid | None:
    """The table on a 16-bit grid, or None where that cannot help."""
    table = metric.table
    if (
        table.values.size < _FEWEST_CELLS
        or 1.5 * n_classes * (k + 1) > _NEARBY_SHARE * table.n_rows
        or table.levels.any()
        or not table.complete
    ):
        return None
    low, slope = metric.ramps.low[: table.n_features], metric.ramps.slope[: table.n_features]
    if not ((slope > 0) & (slope < _STEEPEST)).all():
        return None
    # The number of whole differences that the widest feature spans.
    span = max(_LEAST_SPAN, float((np.maximum(table.extent, low) * slope).max()))
    if (full := int(0x7FFE / span)) < _COARSEST:
        return None

    rows, width = np.argsort(labels, kind="stable"), -(-len(labels) // ROWS_AT_ONCE) * ROWS_AT_ONCE
    steps = aligned_zeros((width // ROWS_AT_ONCE, table.n_features, ROWS_AT_ONCE), np.int16)
    fill_steps(table.values, table.minimum, slope * full, rows, steps)
    starts = np.searchsorted(labels[rows], np.arange(n_classes + 1))
    free = np.rint(low * slope * full).astype(np.int16)
    most = np.minimum(free, 0x7FFF - full) + np.int16(full)
    return Grid(steps, free, most, full, rows.astype(np.int32), np.argsort(rows), starts)


def nearby_distances(
    metric: Metric, grid: Grid, targets: Indices, k: int
) -> tuple[Reals, Indices] | None:
    """Targets × rows, exact for the possible neighbours; and those rows, nearest first.

    None if they are too many, or if some tie: the order of ties depends on all the other rows.
    """
    table = metric.table
    nearby = np.empty((len(targets), int(_NEARBY_SHARE * table.n_rows)), np.int32)
    if not (longest := list_nearby(grid, targets, k, nearby)):
        return None
    nearby, listed = nearby[:, :longest].copy(), np.zeros((len(targets), longest))
    fill_nearby_distances(
        table.tiles, table.n_features, metric.ramps, metric.imputation, targets, nearby, listed
    )
    distances, order = np.zeros((len(targets), table.n_rows)), np.argsort(listed, axis=1)
    return (distances, order) if place_nearby(nearby, listed, order, distances) else None
