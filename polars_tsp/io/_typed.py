"""A table whose columns have types already, as Parquet and Arrow files give it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import polars as pl

from polars_tsp._limits import require_memory
from polars_tsp.io._cells import CellTable


@dataclass(frozen=True)
class TypedTable:
    """The methods of `CellTable`, over typed columns."""

    source: str
    names: list[str]
    columns: list[pl.Series]

    def text(self, position: int) -> pl.Series:
        column = self.columns[position].alias("")  # polars would take a name like ^a$ as a pattern.
        if column.dtype.is_nested() or isinstance(column.dtype, pl.Binary | pl.Duration):
            return pl.Series([""] * column.len())
        if column.dtype.is_float() and (column == column.floor()).all():
            column = column.cast(pl.Int64, strict=False)
        return column.cast(pl.String).str.strip_chars().fill_null("")

    def select(self, positions: Sequence[int], names: list[str]) -> "TypedTable":
        return replace(self, names=names, columns=[self.columns[p] for p in positions])

    def take(self, rows: Sequence[int]) -> "TypedTable":
        index = pl.Series(rows, dtype=pl.UInt32)
        return replace(self, columns=[column[index] for column in self.columns])

    def turned(self, names: list[str]) -> "Table":
        if not all(column.dtype.is_numeric() for column in self.columns):
            return self._as_cells(bytes_a_cell=64).turned(names)
        self._require_memory(bytes_a_cell=16)
        values = pl.DataFrame(self.columns).to_numpy(order="c")
        turned = pl.DataFrame(
            [pl.Series(str(i), v, nan_to_null=True) for i, v in enumerate(values)]
        )
        return replace(self, names=names, columns=turned.get_columns())

    def wordy(self) -> list[bool]:
        others = [p for p, column in enumerate(self.columns) if not column.dtype.is_numeric()]
        if not others:
            return [False] * len(self.names)
        cells = self.select(others, [self.names[p] for p in others])._as_cells(bytes_a_cell=16)
        found = dict(zip(others, cells.wordy(), strict=True))
        return [found.get(position, False) for position in range(len(self.names))]

    def typed(self, labels: Collection[str] = ()) -> list[pl.Series]:
        return [
            column if column.name == name else column.alias(name)
            for name, column in zip(self.names, self.columns, strict=True)
        ]

    def _as_cells(self, bytes_a_cell: int) -> CellTable:
        self._require_memory(bytes_a_cell)
        height, width = self.columns[0].len(), len(self.columns)
        by_column = pl.concat([self.text(position) for position in range(width)], rechunk=True)
        cells = by_column.gather(np.arange(height * width).reshape(width, height).T.ravel())
        rows = np.arange(height) * width
        return CellTable(
            self.source, self.names, cells, np.arange(width), rows, range(1, height + 1)
        )

    def _require_memory(self, bytes_a_cell: int) -> None:
        require_memory(
            bytes_a_cell * len(self.columns) * self.columns[0].len(),
            f"Turning {self.source}",
            "Use fewer rows or columns, or a larger machine.",
        )


Table: TypeAlias = CellTable | TypedTable
