"""Frames, and the values of their columns."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._limits import require_memory
from polars_tsp.errors import InputError

Frame: TypeAlias = pl.DataFrame | pl.LazyFrame
Schema: TypeAlias = Mapping[str, pl.DataType]


def collect(frame: Frame) -> pl.DataFrame:
    """The frame in memory, with at least one row."""
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        kind = f"{type(frame).__module__.split('.')[0]}.{type(frame).__name__}"
        raise InputError(
            f"Expected a polars DataFrame or LazyFrame, not {kind.removeprefix('builtins.')}. "
            "Convert it with polars.DataFrame(...)."
        )
    table = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if table.height == 0:
        raise InputError("The table has no rows. Check the file and any filter before this call.")
    return table


def is_nominal(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def numeric_matrix(table: pl.DataFrame, names: list[str]) -> NDArray[np.float64]:
    """Numeric or Boolean columns as rows × columns, null as NaN. It may be read-only."""
    require_memory(
        8 * table.height * len(names),
        f"A table of {table.height:,} × {len(names):,}",
        "Use fewer rows or features, or a larger machine.",
    )
    columns = table[names]
    if not {type(dtype) for dtype in columns.dtypes} <= {pl.Float64, pl.Int64}:
        columns = pl.DataFrame({column.name: column.cast(pl.Float64) for column in columns})
    return np.asarray(columns.to_numpy(), dtype=np.float64)


def cells_of(table: pl.DataFrame, name: str) -> pl.Series:
    """A column under a plain name: Series methods read a name such as `^a$` as a pattern."""
    return table.get_column(name).alias("cells")
