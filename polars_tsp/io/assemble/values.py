"""The samples' values, a column a feature, however the file holds them."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.matrix import FeatureMatrix, Positions
from polars_tsp.io.layout import Notes
from polars_tsp.io.parse import numbers as cell
from polars_tsp.io.parse.cells import (
    MixedColumn,
    missing_numbers,
    parsed,
    require_room,
    typed,
    with_nulls,
)
from polars_tsp.io.parse.numbers import Notation
from polars_tsp.io.parse.table import Table, fits_int64, frame_of, unescaped

_BYTES_A_COLUMN = 1_000


@dataclass(frozen=True)
class TypedFeatures:
    features: FeatureMatrix
    mixed: list[MixedColumn]
    share_missing: float


@dataclass(frozen=True)
class SamplesInRows:
    """A table with samples in rows."""

    table: Table

    @property
    def names(self) -> list[str]:
        return self.table.names

    @property
    def n_samples(self) -> int:
        return self.table.height

    def column(self, position: int) -> Table:
        return self.table.select([position])

    def is_text(self) -> list[bool]:
        return self.table.is_text()

    def select(self, positions: Positions) -> Self:
        return type(self)(self.table.select(positions))

    def take(self, samples: Positions) -> Self:
        return type(self)(self.table.take(samples))

    def to_features(self, names: list[str], as_zero: bool, notes: Notes) -> TypedFeatures:
        table, mixed = typed(replace(self.table, names=names), notes)
        columns, share = _with_nulls(table, as_zero)
        return TypedFeatures(FeatureMatrix(names, frame_of(columns, names)), mixed, share)


@dataclass(frozen=True)
class FeaturesInRows:
    """A table with a column a sample. It is transposed last, as wide frames are slow to work on."""

    table: Table
    names: list[str]
    rows: NDArray[np.intp]

    @property
    def n_samples(self) -> int:
        return len(self.table.names)

    def column(self, position: int) -> Table:
        row = int(self.rows[position])
        lines = np.full(len(self.table.names), self.table.lines[row])
        columns = [unescaped(self.table.row(row))]
        return replace(self.table, names=[self.names[position]], columns=columns, lines=lines)

    def is_text(self) -> list[bool]:
        return [False] * len(self.names)

    def select(self, positions: Positions) -> Self:
        index = np.asarray(positions, dtype=np.intp)
        return type(self)(self.table, [self.names[p] for p in index.tolist()], self.rows[index])

    def take(self, samples: Positions) -> Self:
        return replace(self, table=self.table.select(samples))

    def to_features(self, names: list[str], as_zero: bool, notes: Notes) -> TypedFeatures:
        table, is_text = self._numbers(notes)
        require_room(len(names) * (16 * self.n_samples + _BYTES_A_COLUMN), table.source, "Turning")
        columns, share = _with_nulls(table, as_zero)
        kind = pl.Int64 if all(map(fits_int64, columns)) else pl.Float64
        columns = [each if each.dtype == kind else each.cast(kind) for each in columns]
        frame, mixed = frame_of(columns).transpose(column_names=names), []
        for position in np.flatnonzero(is_text).tolist():
            words, found = typed(replace(self.column(position), names=[names[position]]), notes)
            frame.replace_column(position, words.columns[0].alias(names[position]))
            mixed += [each._replace(position=position) for each in found]
        return TypedFeatures(FeatureMatrix(names, frame), mixed, max(0.0, share - is_text.mean()))

    def _numbers(self, notes: Notes) -> tuple[Table, NDArray[np.bool_]]:
        """The table as numbers, and which of its rows hold words."""
        table = self.table.take(self.rows)
        columns, is_text, gaps = list(table.columns), np.zeros(table.height, dtype=np.bool_), []
        if (plain := _plain_numbers(table)) is not None:
            return plain, is_text
        for each in parsed(table, [p for p, c in enumerate(columns) if not c.dtype.is_numeric()]):
            columns[each.position] = each.numbers()
            is_text |= each.kinds & cell.TEXT > 0
            if each.found & cell.MISSING_WORD:
                gaps.append((each.text, np.flatnonzero(each.kinds & cell.MISSING_WORD)))
        for text, rows in gaps:
            notes.count_missing(text.gather(rows[~is_text[rows]]).to_list())
        return replace(table, columns=columns), is_text


@dataclass(frozen=True)
class MatrixValues:
    """A matrix, which stays as it is unless its values must change."""

    table: Table
    matrix: FeatureMatrix

    @property
    def names(self) -> list[str]:
        return self.matrix.names

    @property
    def n_samples(self) -> int:
        return self.table.height

    def column(self, position: int) -> Table:
        return self.select([position]).as_columns().table

    def is_text(self) -> list[bool]:
        return [False] * len(self.names)

    def select(self, positions: Positions) -> Self:
        return replace(self, matrix=self.matrix.select(positions))

    def take(self, samples: Positions) -> Self:
        return type(self)(self.table.take(samples), self.matrix.take(samples))

    def to_features(self, names: list[str], as_zero: bool, notes: Notes) -> TypedFeatures:
        if as_zero or self.table.missing:
            return self.as_columns().to_features(names, as_zero, notes)
        return TypedFeatures(replace(self.matrix, names=names), [], 0.0)

    def as_columns(self) -> SamplesInRows:
        columns = replace(self.matrix, names=[""] * len(self.names)).series()
        return SamplesInRows(replace(self.table, names=self.names, columns=columns))


Values: TypeAlias = SamplesInRows | FeaturesInRows | MatrixValues


def _plain_numbers(table: Table) -> Table | None:
    """The table cast to numbers, if a row of labels was all that made it text."""
    if any(column.dtype != pl.String for column in table.columns):
        return None
    kind = pl.Float64 if table.notation == Notation() else pl.Int64
    try:
        return replace(table, columns=[column.cast(kind) for column in table.columns])
    except pl.exceptions.InvalidOperationError:
        return None


def _with_nulls(table: Table, as_zero: bool) -> tuple[list[pl.Series], float]:
    """The columns with their missing values as null, and the share of those."""
    missing = missing_numbers(table)
    columns = [with_nulls(column, missing) for column in table.columns]
    gaps = [column.null_count() for column in columns if column.dtype.is_numeric()]
    if as_zero:
        columns = [with_nulls(column, [], as_zero) for column in columns]
    return columns, sum(gaps) / max(1, len(gaps) * table.height)
