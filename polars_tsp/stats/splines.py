"""Columns in which a linear model can follow a curve or a set of categories."""

import numpy as np

from polars_tsp.stats.arrays import Reals, Strata

_OUTER_KNOT = 0.05


def natural_spline(x: Reals, n_knots: int) -> Reals:
    """Rows × columns that span the cubic splines which are straight beyond their outer knots.

    The knots are evenly spaced quantiles. Those that coincide count once.
    """
    knots = np.unique(np.quantile(x, np.linspace(_OUTER_KNOT, 1 - _OUTER_KNOT, n_knots)))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    ramps = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([x, ramps[:, :-1] - ramps[:, -1:]])


def indicators(codes: Strata) -> Reals:
    """A column for each code but 0."""
    return np.asarray(codes[:, None] == np.arange(1, codes.max() + 1), dtype=np.float64)
