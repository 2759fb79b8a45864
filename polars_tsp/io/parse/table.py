"""A file's cells, whatever its format, and what the format declares about them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import did_you_mean, listing, repeated
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.frames import are_whole
from polars_tsp.data.matrix import FeatureMatrix, Positions, is_all
from polars_tsp.data.words import MISSING_WORDS
from polars_tsp.io.parse.numbers import Notation, is_number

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
        if is_all(index, self.height):
            return self
        if index.size and (np.diff(index) == 1).all():
            columns = [column.slice(int(index[0]), len(index)) for column in self.columns]
        else:
            columns = frame_of(self.columns)[index].get_columns() if self.columns else []
        return replace(self, columns=columns, lines=self.lines[index])

    def is_text(self) -> list[bool]:
        """Which columns have words and no numbers, in rows from all over the table."""
        return [not column.dtype.is_numeric() and self._is_text(column) for column in self.columns]

    def _is_text(self, column: pl.Series) -> bool:
        rows = range(0, self.height, max(1, self.height // _PROBED_ROWS))
        if is_number(str(column[-1])):
            return False
        cells = {
            str(cell).strip().lower()
            for cell in column[np.array(rows)].to_list()
            if cell is not None
        }
        words = cells.difference(MISSING_WORDS, map(str.lower, self.missing), ("inf", "-inf"))
        return bool(words) and not any(map(is_number, words))

    def place_of(self, content: str) -> str:
        position = next(p for p in range(len(self.names)) if content in as_text(self.columns[p]))
        return self.place(
            as_text(self.columns[position]).index_of(content) or 0, self.names[position]
        )

    def place(self, row: int, name: str) -> str:
        where = "line" if self.separator else "row"
        return f"In {self.source}, {where} {self.lines[row]}, {name!r}"


@dataclass(frozen=True)
class ParsedFile:
    """A table, and what its format declares."""

    table: Table
    key: str | None = None
    """The column that names its rows."""
    features_in_rows: bool | None = None
    measured: bool = False
    """Whether each column but the key is known to be a sample."""
    annotations: Table | None = None
    """What it says of its samples, in their order. The first column holds their ids."""
    matrix: FeatureMatrix | None = None
    """The values, where the table has only the ids."""
    by_position: bool = False
    """Whether it has labels and no ids."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """Which part of the file the values are, as fields of `Dataset`."""


def as_text(column: pl.Series) -> pl.Series:
    """Any column as trimmed text, with empty text for null."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
        column = column.cast(pl.Int64) if fits_int64(column) else column
    elif column.dtype.is_nested() or isinstance(column.dtype, pl.Binary | pl.Duration):
        column = pl.Series([_spelt(value) for value in column.to_list()], dtype=pl.String)
    text = column.cast(pl.String).str.strip_chars()
    return text.fill_null("") if text.has_nulls() else text


def fits_int64(numbers: pl.Series) -> bool:
    """Whether Int64 holds them exactly."""
    if numbers.dtype == pl.Int64:
        return True
    doubles = numbers.cast(pl.Float64).to_numpy()
    return are_whole(doubles) and not (np.abs(doubles) >= 2.0**53).any()


def unescaped(text: pl.Series) -> pl.Series:
    return text.str.replace(ESCAPED, "$1") if text.str.starts_with("'").any() else text


def frame_of(columns: Sequence[pl.Series], names: list[str] | None = None) -> pl.DataFrame:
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
