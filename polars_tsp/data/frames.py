"""Frames, and the values of their columns."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.limits import require_memory

Frame: TypeAlias = pl.DataFrame | pl.LazyFrame
Schema: TypeAlias = Mapping[str, pl.DataType]

_NOMINAL = (pl.String, pl.Categorical, pl.Enum)


def schema_of(frame: Frame | Schema) -> dict[str, pl.DataType]:
    """For many columns, this is far quicker than `DataFrame.schema`."""
    if isinstance(frame, pl.LazyFrame):
        return dict(frame.collect_schema())
    if isinstance(frame, pl.DataFrame):
        return dict(zip(frame.columns, frame.dtypes, strict=True))
    return dict(frame)


def python_types(table: pl.DataFrame) -> list[type]:
    """For each column, `float`, `int`, `bool` or `str` if it holds those, and else `object`."""
    return list(map(_python_type, map(type, table.dtypes)))


@cache
def _python_type(dtype: type[pl.DataType]) -> type:
    if dtype.is_float() or dtype.is_integer():
        return float if dtype.is_float() else int
    return bool if dtype is pl.Boolean else str if dtype in _NOMINAL else object


def columns_of(table: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """Each named column once. `table[[]]` would mean no rows."""
    return table[distinct] if (distinct := list(dict.fromkeys(names))) else pl.DataFrame()


def cells_of(table: pl.DataFrame, name: str) -> pl.Series:
    """A column under a plain name: Series methods read a name such as `^a$` as a pattern."""
    return table.get_column(name).alias("cells")


def is_nominal(dtype: pl.DataType) -> bool:
    return type(dtype) in _NOMINAL


def is_scalar(dtype: pl.DataType) -> bool:
    return not (dtype.is_nested() or dtype == pl.Object)


def are_whole(numbers: NDArray[np.float64] | pl.Series) -> Any:
    """Whether a column has no fraction, or of a matrix, which columns have none."""
    values = numbers.cast(pl.Float64).to_numpy() if isinstance(numbers, pl.Series) else numbers
    return ~(values > np.floor(values)).any(axis=0)


def level_codes(text: pl.Series) -> NDArray[np.int32]:
    """A number for each distinct text, in the order of first use."""
    levels = pl.Enum(text.unique(maintain_order=True))
    return text.cast(levels).to_physical().to_numpy().astype(np.int32)


def numeric_matrix(table: pl.DataFrame, names: list[str]) -> NDArray[np.float64]:
    """Numeric or Boolean columns as rows × columns, null as NaN. It may be read-only."""
    return as_matrix(table[names])


def as_matrix(columns: pl.DataFrame) -> NDArray[np.float64]:
    """`numeric_matrix` of all columns."""
    require_table(8, *columns.shape)
    dtypes = set(map(type, columns.dtypes))
    if not (dtypes <= {pl.Float64, pl.Float32} or dtypes <= {pl.Float64, pl.Int64}):
        columns = pl.DataFrame({column.name: column.cast(pl.Float64) for column in columns})
    return np.asarray(columns.to_numpy(), dtype=np.float64)


def require_table(bytes_a_cell: int, n_rows: int, n_columns: int) -> None:
    require_memory(
        bytes_a_cell * n_rows * n_columns,
        f"A table of {n_rows:,} × {n_columns:,}",
        "Use fewer rows or features, or a larger machine.",
    )
