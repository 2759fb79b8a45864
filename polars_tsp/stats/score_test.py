"""The score test: how columns go with residuals, once strata and covariates are allowed for."""

import numpy as np

from polars_tsp._core.parallel import blocks_of
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.projection import NOTHING_LEFT, Projection


def partial_correlations(columns: Reals, residuals: Reals, projection: Projection) -> Reals:
    """Columns × components, from rows × columns and components × rows of unit length."""
    weighted, found = residuals * projection.weights, [np.empty((0, len(residuals)))]
    for start, stop in blocks_of(columns.shape[1], len(columns)):
        left = projection.apply(np.ascontiguousarray(columns[:, start:stop].T))
        squares = projection.squares(left)
        lengths = np.where(squares > NOTHING_LEFT, squares, np.inf) ** 0.5
        found.append(np.einsum("mn,cn->mc", left, weighted) / lengths[:, None])
    return np.concatenate(found)
