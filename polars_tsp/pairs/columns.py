"""Many columns at once, in and out of polars."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.columns import Columns, column_names
from polars_tsp.data.frames import Frame, collect
from polars_tsp.data.matrices import MATRIX, check_layer, feature_schema, is_packed, unpacked


def as_table(frame: Frame, layer: str | None, *mentioned: Columns) -> pl.DataFrame:
    """A table for a call without a target.

    What describes the cells of a matrix is no feature, so its numbers stay only if `mentioned`.
    """
    table = frame if isinstance(frame, pl.DataFrame) else collect(frame, layer, packed=True)
    check_layer(table, layer)
    if not is_packed(table):
        return table
    own = dict(table.drop(MATRIX).schema)
    known = own | feature_schema(table)
    named = {name for columns in mentioned for name in column_names(known, columns, "features")}
    return unpacked(table, named | {name for name, dtype in own.items() if not dtype.is_numeric()})


def dense_ranks(columns: Sequence[pl.Series]) -> NDArray[np.int32]:
    """Columns × rows, from 0; −1 for null."""
    # polars reads some names as patterns, so the columns get names of our own.
    table = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    ranks = table.select(pl.all().rank("dense")).to_numpy()
    return np.ascontiguousarray(np.nan_to_num(ranks).T, np.int32) - 1


def as_columns(cells: pl.Series, names: Sequence[str]) -> list[pl.Series]:
    """From one column after another, without a copy."""
    height = len(cells) // max(1, len(names))
    return [cells.slice(place * height, height).alias(name) for place, name in enumerate(names)]
