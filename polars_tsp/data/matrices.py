"""A matrix of values, sparse or not, that travels in a frame without becoming its columns.

One column of the frame stands for it. Each of its cells points at a row of the matrix, so the
frame can be filtered or joined to labels like any other.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.limits import require_memory

MATRIX = "(matrix)"
"""The name of the column that stands for the matrix."""


@dataclass(frozen=True)
class Matrix:
    values: Any
    """Rows × features: a numpy array, or one of SciPy's in CSR form."""
    names: list[str]
    layer: str | None = None
    """The layer of AnnData that it is."""

    @classmethod
    def of(cls, values: Any, names: list[str], layer: str | None = None) -> Self:
        if hasattr(values, "tocsr"):
            from scipy.sparse import csr_array

            values = csr_array(values)
            values.check_format()
        else:
            values = np.asarray(values)
        if values.shape[1:] != (len(names),) or values.dtype.kind not in "biuf":
            raise InputError(f"Expected a matrix of numbers with {len(names):,} columns.")
        plain = {"b": np.int8, "f": np.promote_types(values.dtype, np.float32)}
        values = values.astype(plain.get(values.dtype.kind, values.dtype), copy=False)
        return cls(values, names, layer)

    def select(self, positions: Sequence[int] | NDArray[np.integer]) -> Self:
        index = np.asarray(positions, dtype=np.intp)
        if np.array_equal(index, np.arange(len(self.names))):
            return self
        names = [self.names[p] for p in index.tolist()]
        return replace(self, values=self.values[:, index], names=names)

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> Self:
        index = np.asarray(rows, dtype=np.intp)
        is_all = np.array_equal(index, np.arange(self.values.shape[0]))
        return self if is_all else replace(self, values=self.values[index])

    def named(self, names: Sequence[str]) -> Self:
        position_of = {name: position for position, name in enumerate(self.names)}
        return self.select([position_of[name] for name in names])

    def packed(self) -> pl.Series:
        rows = [_Row(self, row) for row in range(self.values.shape[0])]
        return pl.Series(MATRIX, rows, dtype=pl.Object)


@dataclass(frozen=True, repr=False, slots=True)
class _Row:
    matrix: Matrix
    position: int

    def __repr__(self) -> str:
        return f"{len(self.matrix.names):,} values"


def is_packed(frame: pl.DataFrame) -> bool:
    return _rows(frame) is not None


def matrix_of(frame: pl.DataFrame | pl.LazyFrame) -> Matrix | None:
    """The matrix in a frame, with the frame's rows."""
    if (rows := _rows(frame)) is None:
        return None
    cells: list[_Row] = rows.to_list()
    return cells[0].matrix.take([cell.position for cell in cells])


def check_layer(frame: pl.DataFrame | pl.LazyFrame, layer: str | None) -> None:
    """Refuse a `layer` that the frame's values are not from."""
    if layer is not None and ((rows := _rows(frame)) is None or rows[0].matrix.layer != layer):
        raise OptionError(f"The table is no AnnData, so has no layers. Drop {ref('layer')}.")


def feature_schema(frame: pl.DataFrame) -> dict[str, pl.DataType]:
    """The columns that could be features: those of the matrix, if the frame has one."""
    if (rows := _rows(frame)) is None:
        return dict(zip(frame.columns, frame.dtypes, strict=True))
    return dict.fromkeys(rows[0].matrix.names, pl.Float64())


def unpacked(frame: pl.DataFrame, keep: Collection[str] | None = None) -> pl.DataFrame:
    """The frame with a column for each of its matrix's, and of its others only those to `keep`."""
    if (matrix := matrix_of(frame)) is None:
        return frame
    n_rows, n_columns = matrix.values.shape
    require_memory(
        2 * matrix.values.dtype.itemsize * n_rows * n_columns,
        f"A dense table of {n_rows:,} × {n_columns:,}",
        "Use fewer rows or features, or a larger machine.",
    )
    is_dense = isinstance(matrix.values, np.ndarray)
    values = matrix.values if is_dense else matrix.values.toarray(order="F")
    kept = set(frame.columns).difference(matrix.names) if keep is None else keep
    columns = {each.name: each for each in frame if each.name in kept and each.name != MATRIX}
    for name, column in zip(matrix.names, values.T, strict=True):
        columns.setdefault(name, pl.Series(name, np.ascontiguousarray(column), nan_to_null=True))
    return pl.DataFrame(columns)


def dense(values: Any) -> NDArray[np.float64]:
    """A part of a matrix as doubles. It may be read-only."""
    plain = values if isinstance(values, np.ndarray) else values.astype(np.float64).toarray()
    return np.asarray(plain, dtype=np.float64)


def _rows(frame: pl.DataFrame | pl.LazyFrame) -> pl.Series | None:
    column = frame.get_column(MATRIX, default=None) if isinstance(frame, pl.DataFrame) else None
    return column if column is not None and column.dtype == pl.Object and column.len() else None
