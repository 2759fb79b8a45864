"""The numbers that a pair search compares."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.parallel import spans
from polars_tsp.data.columns import Features, require_features
from polars_tsp.data.frames import numeric_matrix
from polars_tsp.data.matrices import dense, matrix_of

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class _Sparse:
    """A CSR matrix as plain arrays, which one job can hand to the next."""

    parts: tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
    shape: tuple[int, int]

    def __getitem__(self, index: Any) -> Any:
        from scipy.sparse import csr_array

        return csr_array(self.parts, self.shape)[index]


@dataclass(frozen=True)
class Measurements:
    """Rows × features, NaN if missing. Read them a block of rows or a few columns at a time."""

    names: list[str]
    values: Any
    """An array of any type of number, or a sparse one."""
    left_out: dict[str, str]

    @classmethod
    def of(cls, table: pl.DataFrame, chosen: Features, rows: NDArray[np.bool_]) -> Self:
        """The `chosen` columns in some `rows`."""
        require_features(chosen, 2, table.height)
        if (matrix := matrix_of(table)) is not None:
            part = matrix.take(np.flatnonzero(rows)).named(chosen.names)
            return cls(chosen.names, _kept(part.values), chosen.left_out)
        values = numeric_matrix(table, chosen.names)
        return cls(chosen.names, values if rows.all() else values[rows], chosen.left_out)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], len(self.names)

    def block(self, start: int, stop: int) -> NDArray[np.float64]:
        """Some rows, perhaps read-only."""
        return dense(self.values[start:stop])

    def blocks(self) -> Iterator[NDArray[np.float64]]:
        """All rows in turn."""
        return (self.block(*span) for span in self._spans())

    def columns(self, positions: Sequence[int] | NDArray[np.integer]) -> NDArray[np.float64]:
        return dense(self.values[:, np.asarray(positions, dtype=np.intp)])

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, values=_kept(self.values[rows]))

    def mapped(self, change: Callable[[slice, NDArray[np.float64]], NDArray[Any]]) -> Self:
        """With each block of rows as `change` makes it from their place and values."""
        blocks = ((span, change(slice(*span), self.block(*span))) for span in self._spans())
        if isinstance(self.values, _Sparse):
            from scipy.sparse import csr_array, vstack

            return replace(self, values=_kept(vstack([csr_array(b) for _, b in blocks], "csr")))
        values = np.empty(self.shape)
        for span, block in blocks:
            values[slice(*span)] = block
        return replace(self, values=values)

    def without(self, unwanted: NDArray[np.bool_], reason: str) -> Self:
        if not unwanted.any():
            return self
        names = np.array(self.names, dtype=object)
        left_out = self.left_out | dict.fromkeys(names[unwanted], reason)
        kept = Features(names[~unwanted].tolist(), left_out, named=False)
        require_features(kept, 2, self.shape[0])
        return type(self)(kept.names, _kept(self.values[:, np.flatnonzero(~unwanted)]), left_out)

    def without_flat_columns(self) -> Self:
        lowest = highest = np.full(self.shape[1], np.nan)
        for block in self.blocks():
            lowest = np.fmin(lowest, np.fmin.reduce(block))
            highest = np.fmax(highest, np.fmax.reduce(block))
        empty = np.isnan(lowest)
        return self.without(empty, "all missing").without((lowest == highest)[~empty], "constant")

    def _spans(self) -> list[tuple[int, int]]:
        return list(spans(self.shape[0], max(1, _CELLS_AT_ONCE // self.shape[1])))


def _kept(values: Any) -> NDArray[Any] | _Sparse:
    if isinstance(values, np.ndarray):
        return values
    return _Sparse((values.data, values.indices, values.indptr), values.shape)
