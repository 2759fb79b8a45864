"""Frames, and the values of their columns."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError
from polars_tsp._core.limits import require_memory
from polars_tsp.data.convert import from_foreign
from polars_tsp.data.matrices import Matrix, check_layer, dense, matrix_of, unpacked

Frame: TypeAlias = pl.DataFrame | pl.LazyFrame
Schema: TypeAlias = Mapping[str, pl.DataType]


def collect(frame: Any, layer: str | None = None, *, packed: bool = False) -> pl.DataFrame:
    """A polars or pandas frame, an Arrow table or AnnData, in memory and with at least one row.

    Only if `packed` may it hold a matrix in place of the features' columns.
    """
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = from_foreign(frame, layer)
    check_layer(frame, layer)
    table = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if table.height == 0:
        raise InputError("The table has no rows. Check the file and any filter before this call.")
    return table if packed else unpacked(table)


def from_matrix(values: Any, names: list[str]) -> pl.DataFrame:
    """A frame that holds a numpy or sparse matrix, packed."""
    return Matrix.of(values, names).packed().to_frame()


def is_nominal(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def numeric_matrix(table: pl.DataFrame, names: list[str]) -> NDArray[np.float64]:
    """Numeric or Boolean columns as rows × columns, null as NaN. It may be read-only."""
    require_memory(
        8 * table.height * len(names),
        f"A table of {table.height:,} × {len(names):,}",
        "Use fewer rows or features, or a larger machine.",
    )
    if (matrix := matrix_of(table)) is not None:
        return dense(matrix.named(names).values)
    columns = table[names]
    if not {type(dtype) for dtype in columns.dtypes} <= {pl.Float64, pl.Int64}:
        columns = pl.DataFrame({column.name: column.cast(pl.Float64) for column in columns})
    return np.asarray(columns.to_numpy(), dtype=np.float64)


def cells_of(table: pl.DataFrame, name: str) -> pl.Series:
    """A column under a plain name: Series methods read a name such as `^a$` as a pattern."""
    return table.get_column(name).alias("cells")
