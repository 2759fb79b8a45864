"""A look at part of a wide table, which costs little beside the search."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Reals, Strata, finite

WIDE = 50
"""From so many features on, what is usual among them shows."""

_MOST_CELLS = 2**22  # Unlike a block's size, this one affects results.


def spread(length: int, most: int) -> NDArray[np.intp]:
    """Up to `most` positions, evenly spaced."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(np.intp)


def by_name(measurements: FeatureMatrix) -> NDArray[np.intp]:
    """The columns in an order that does not depend on the table's."""
    return pl.Series(measurements.names).arg_sort().to_numpy().astype(np.intp)


def some_rows(measurements: FeatureMatrix, rows: NDArray[np.intp]) -> Reals:
    return measurements.take(rows).block(0, len(rows))


def some_positions(measurements: FeatureMatrix) -> NDArray[np.intp]:
    """Of up to 1,000 columns: few rows need fewer, and very many allow fewer."""
    n_rows, n_columns = measurements.shape
    most = min(max(400, 10 * n_rows), 1000, max(WIDE, _MOST_CELLS // n_rows))
    return by_name(measurements)[spread(n_columns, most)]


def some_columns(measurements: FeatureMatrix) -> Reals:
    """Those at `some_positions`. Infinite is missing."""
    return finite(measurements.columns(some_positions(measurements)))


def random_places(groups: Strata, random: np.random.Generator) -> NDArray[np.intp]:
    """Each row's place, from 0, in a random order of its group."""
    order, places = np.lexsort((random.random(len(groups)), groups)), np.empty(len(groups), np.intp)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places
