"""The features' values, as the source holds them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError
from polars_tsp._core.parallel import blocks_of
from polars_tsp.data.frames import columns_of, numeric_matrix, require_table, schema_of

Positions: TypeAlias = Sequence[int] | NDArray[np.integer]


@dataclass(frozen=True)
class _Sparse:
    """A CSR matrix as plain arrays, which one job can hand to the next."""

    parts: tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
    shape: tuple[int, int]

    def __getitem__(self, index: Any) -> Any:
        from scipy.sparse import csr_array

        return csr_array(self.parts, self.shape)[index]


@dataclass(frozen=True)
class FeatureMatrix:
    """Samples × features. Read it a block of rows or a few columns at a time, as doubles."""

    names: list[str]
    values: Any
    """An array of any type of number, a sparse one, or a frame that has these among its columns."""

    @classmethod
    def of(cls, values: Any, names: list[str]) -> Self:
        """From a numpy array or any of SciPy's sparse ones."""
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
        return cls(names, _storable(values))

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], len(self.names)

    @property
    def is_frame(self) -> bool:
        return isinstance(self.values, pl.DataFrame)

    @property
    def schema(self) -> dict[str, pl.DataType]:
        if not self.is_frame:
            return dict.fromkeys(self.names, pl.Float64())
        schema = schema_of(self.values)
        return schema if list(schema) == self.names else {name: schema[name] for name in self.names}

    def select(self, positions: Positions) -> Self:
        """Some features."""
        if is_all(index := np.asarray(positions, dtype=np.intp), len(self.names)):
            return self
        values = self.values if self.is_frame else _storable(self.values[:, index])
        return type(self)([self.names[p] for p in index.tolist()], values)

    def named(self, names: Sequence[str]) -> Self:
        if self.is_frame or names == self.names:
            return replace(self, names=list(names))
        position_of = {name: position for position, name in enumerate(self.names)}
        return self.select([position_of[name] for name in names])

    def take(self, rows: Positions) -> Self:
        """Some samples."""
        if is_all(index := np.asarray(rows, dtype=np.intp), self.shape[0]):
            return self
        return replace(self, values=_storable(self.values[index]))

    def numeric(self) -> Self:
        """With a frame's columns as one array, as they are slow to read again and again."""
        return replace(self, values=self.dense()) if self.is_frame else self

    def dense(self) -> NDArray[np.float64]:
        """All values, NaN if missing. Like a `block`, they may be read-only."""
        if self.is_frame:
            return numeric_matrix(self.values, self.names)
        require_table(8, *self.shape)
        return self.block(0, self.shape[0])

    def block(self, start: int, stop: int) -> NDArray[np.float64]:
        part = self.values[start:stop]
        return numeric_matrix(part, self.names) if self.is_frame else _doubles(part)

    def blocks(self) -> Iterator[NDArray[np.float64]]:
        """All rows in turn."""
        return (self.block(*span) for span in blocks_of(*self.shape))

    def columns(self, positions: Positions) -> NDArray[np.float64]:
        if self.is_frame:
            return self.select(positions).dense()
        return _doubles(self.values[:, np.asarray(positions, dtype=np.intp)])

    def column_blocks(
        self, positions: NDArray[np.intp]
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float64]]]:
        """The columns at `positions`, as many at a time as are safe to hold."""
        for start, stop in blocks_of(len(positions), self.shape[0]):
            yield positions[start:stop], self.columns(positions[start:stop])

    def mapped(self, change: Callable[[slice, NDArray[np.float64]], NDArray[Any]]) -> Self:
        """With each block of rows as `change` makes it from their place and values."""
        blocks = ((at, change(slice(*at), self.block(*at))) for at in blocks_of(*self.shape))
        if isinstance(self.values, _Sparse):
            from scipy.sparse import csr_array, vstack

            return replace(self, values=_storable(vstack([csr_array(b) for _, b in blocks], "csr")))
        values = np.empty(self.shape)
        for span, block in blocks:
            values[slice(*span)] = block
        return replace(self, values=values)

    def series(self) -> list[pl.Series]:
        """Each feature in its own type of number, with null for NaN."""
        if self.is_frame:
            return columns_of(self.values, self.names).get_columns()
        is_dense = isinstance(values := self.values, np.ndarray)
        require_table(2 * (values if is_dense else values.parts[0]).itemsize, *self.shape)
        columns = (values if is_dense else values[:].toarray(order="F")).T
        return [
            pl.Series(name, np.ascontiguousarray(column), nan_to_null=True)
            for name, column in zip(self.names, columns, strict=True)
        ]

    def table(self) -> pl.DataFrame:
        """A frame that has the features among its columns."""
        return self.values if self.is_frame else pl.DataFrame(self.series())


def _doubles(part: Any) -> NDArray[np.float64]:
    plain = part if isinstance(part, np.ndarray) else part.astype(np.float64).toarray()
    return np.asarray(plain, dtype=np.float64)


def is_all(index: NDArray[np.intp], length: int) -> bool:
    return len(index) == length and np.array_equal(index, np.arange(length))


def _storable(values: Any) -> Any:
    if not hasattr(values, "indptr"):
        return values
    return _Sparse((values.data, values.indices, values.indptr), values.shape)
