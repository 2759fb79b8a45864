"""Many columns at once, in and out of polars."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.options import Options
from polars_tsp.data.columns import Columns, column_names
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Source
from polars_tsp.data.frames import schema_of
from polars_tsp.data.options import ValueOptions
from polars_tsp.data.remembered import plain


def as_table(source: Source, asked: Options | None, *mentioned: Columns) -> pl.DataFrame:
    """A table for a call without a target.

    What describes the samples of a matrix is no feature, so its numbers stay only if `mentioned`.
    """
    if isinstance(source, pl.DataFrame) and not (asked and asked.part(ValueOptions).changed()):
        return plain(source)
    if (data := convert(source, asked)).is_whole_frame:
        return data.obs
    known = (own := schema_of(data.obs)) | data.X.schema
    named = {name for columns in mentioned for name in column_names(known, columns, "features")}
    return data.frame(named | {name for name, dtype in own.items() if not dtype.is_numeric()})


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
