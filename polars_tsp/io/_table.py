"""A file's cells, whatever its format, and what the format declares about them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._checks import did_you_mean, listing, repeated
from polars_tsp.errors import InputError, ref
from polars_tsp.io import _numbers as cell
from polars_tsp.io._numbers import Notation, parse
from polars_tsp.study.matrices import Matrix

Positions: TypeAlias = Sequence[int] | NDArray[np.intp]

ROW_NAMES = ""
"""The name, while a table is being read, of a first column that has none."""
ESCAPED = r"^'([-=+@])"
"""The apostrophe with which a writer kept a name from being a formula."""

_PROBED_ROWS = 50


@dataclass(frozen=True)
class Table:
    """Columns of text as it was written, or of values that a parser has typed already."""

    source: str
    names: list[str]
    columns: list[pl.Series]
    """Their own names mean nothing: polars takes a name such as ^a$ for a pattern."""
    lines: NDArray[np.intp]
    """Where in the file each row is."""
    separator: str | None = None
    notation: Notation | None = None
    missing: tuple[str, ...] = ()
    """More words and numbers that mean missing."""

    @classmethod
    def of(cls, source: str, columns: Mapping[str, Sequence[str] | pl.Series]) -> Self:
        series = [pl.Series("", cells) for cells in columns.values()]
        return cls(source, list(columns), series, np.arange(1, series[0].len() + 1))

    @property
    def height(self) -> int:
        return len(self.lines)

    def text(self, position: int) -> pl.Series:
        return unescaped(as_text(self.columns[position]))

    def text_of(self, name: str) -> pl.Series:
        return self.text(self.names.index(name))

    def row(self, row: int) -> pl.Series:
        """The text of one row."""
        values = (column[row] for column in self.columns)
        mark = self.notation.decimal if self.notation else "."
        return as_text(pl.Series([_spelt(value, mark) for value in values], dtype=pl.String))

    def select(self, positions: Positions) -> Self:
        names, columns = [self.names[p] for p in positions], [self.columns[p] for p in positions]
        return replace(self, names=names, columns=columns)

    def without(self, names: Collection[str]) -> Self:
        return self.select([p for p, name in enumerate(self.names) if name not in names])

    def take(self, rows: Positions) -> Self:
        index = np.asarray(rows, dtype=np.intp)
        if np.array_equal(index, np.arange(self.height)):
            return self
        columns = framed(self.columns)[index].get_columns() if self.columns else []
        return replace(self, columns=columns, lines=self.lines[index])

    def wordy(self) -> list[bool]:
        """Which columns have words and no numbers, in rows from all over the table."""
        found = [False] * len(self.names)
        if others := [p for p, column in enumerate(self.columns) if not column.dtype.is_numeric()]:
            step = max(1, self.height // _PROBED_ROWS)
            probe = pl.concat([as_text(self.columns[p][::step]) for p in others])
            kinds = parse(probe, Notation(), self.missing)[1].reshape(len(others), -1)
            for p, kind in zip(others, np.bitwise_or.reduce(kinds, axis=1).tolist(), strict=True):
                found[p] = bool(kind & cell.TEXT and not kind & (cell.NUMBER | cell.MALFORMED))
        return found

    def place(self, row: int, name: str) -> str:
        where = "line" if self.separator else "row"
        return f"In {self.source}, {where} {self.lines[row]}, {name!r}"


@dataclass(frozen=True)
class Opened:
    """A table, and what its format declares."""

    table: Table
    key: str | None = None
    """The column that names its rows."""
    features_in_rows: bool | None = None
    measured: bool = False
    """Whether each column but the key is known to be a sample."""
    annotations: Table | None = None
    """What it says of its samples, in their order. The first column holds their ids."""
    matrix: Matrix | None = None
    """The values, where the table has only the ids."""
    by_position: bool = False
    """Whether it has labels and no ids."""


def as_text(column: pl.Series) -> pl.Series:
    """Any column as trimmed text, with empty text for null."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
        column = column.cast(pl.Int64) if is_whole(column) else column
    elif column.dtype.is_nested() or isinstance(column.dtype, pl.Binary | pl.Duration):
        column = pl.Series([_spelt(value) for value in column.to_list()], dtype=pl.String)
    return column.cast(pl.String).str.strip_chars().fill_null("")


def is_whole(numbers: pl.Series) -> bool:
    """Whether Int64 holds them exactly."""
    if numbers.dtype.is_signed_integer():
        return numbers.dtype != pl.Int128
    doubles = numbers.cast(pl.Float64)
    return bool(((doubles == doubles.floor()) & (doubles.abs() < 2.0**53)).all())


def unescaped(text: pl.Series) -> pl.Series:
    return text.str.replace(ESCAPED, "$1") if text.str.starts_with("'").any() else text


def framed(columns: Sequence[pl.Series], names: list[str] | None = None) -> pl.DataFrame:
    frame = pl.DataFrame([column.alias(str(p)) for p, column in enumerate(columns)])
    if names is not None:
        frame.columns = names
    return frame


def refuse_repeats(names: Iterable[str], what: str, source: str, remedy: str = "") -> None:
    if twice := repeated(filter(None, names)):
        raise InputError(
            f"{source} repeats {what}: {listing(twice, most=20)}. Make each one unique{remedy}."
        )


def unknown_name(source: str, wanted: str, option: str, names: Sequence[str]) -> InputError:
    hint = did_you_mean(wanted, names) or f" It has {listing(filter(None, names))}."
    return InputError(f"{source} has no {wanted!r} (given as {ref(option)}).{hint}")


def _spelt(value: object, decimal: str = ".") -> str | None:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return None if value is None else str(value)
