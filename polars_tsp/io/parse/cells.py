"""The types of a table's columns: numbers, Booleans or text."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import blocks_of
from polars_tsp.data.words import are_mostly_numbers, as_labels
from polars_tsp.io.layout import Notes
from polars_tsp.io.parse import numbers as cell
from polars_tsp.io.parse.numbers import find_notation, parse
from polars_tsp.io.parse.table import Table, as_text, unescaped


class Parsed(NamedTuple):
    """A column of text, read as numbers."""

    position: int
    text: pl.Series
    values: NDArray[np.float64]
    kinds: NDArray[np.uint8]
    found: int
    """All of its kinds."""

    def numbers(self) -> pl.Series:
        whole = bool(self.found & cell.NUMBER) and not self.found & cell.REAL
        if whole and not np.isnan(self.values).any():
            return pl.Series(self.values.astype(np.int64))  # Far quicker than a cast by polars.
        numbers = pl.Series(self.values, nan_to_null=True)
        return numbers.cast(pl.Int64) if whole else numbers

    def cells(self, kind: int) -> pl.Series:
        return self.text.gather(np.flatnonzero(self.kinds & kind))


class MixedColumn(NamedTuple):
    """A column that holds numbers and words."""

    position: int
    place: str
    """That of its first word."""
    words: list[str]
    is_malformed: bool


def require_room(n_bytes: float, source: str, step: str = "Reading") -> None:
    require_memory(n_bytes, f"{step} {source}", "Use fewer rows or columns, or a larger machine.")


def parsed(table: Table, positions: list[int]) -> Iterator[Parsed]:
    """Some columns, which are parsed end to end, a block at a time."""
    height = table.height
    groups = [positions[slice(*span)] for span in blocks_of(len(positions), height, share=1 / 16)]
    require_room(8 * height * len(positions), table.source)

    def blocks() -> Iterator[pl.Series]:
        for group in groups:
            columns = (table.columns[position] for position in group)
            text = [each if each.dtype == pl.String else as_text(each) for each in columns]
            yield as_text(pl.concat(text, rechunk=True))

    notation = table.notation or find_notation(blocks, table.separator, table.place_of)
    for group, text in zip(groups, blocks(), strict=True):
        values, kinds = (each.reshape(-1, height) for each in parse(text, notation, table.missing))
        for j, found in enumerate(np.bitwise_or.reduce(kinds, axis=1).tolist()):
            yield Parsed(group[j], text.slice(j * height, height), values[j], kinds[j], found)


def typed(table: Table, notes: Notes) -> tuple[Table, list[MixedColumn]]:
    """The table with its text as numbers or Booleans where it is that, and what is neither."""
    columns, mixed = list(table.columns), []
    for each in parsed(table, [p for p, column in enumerate(columns) if column.dtype == pl.String]):
        if each.found & (cell.NUMBER | cell.TEXT) == cell.BOOLEAN:
            columns[each.position] = pl.Series(each.values, nan_to_null=True).cast(pl.Boolean)
        elif not each.found & cell.TEXT and not _are_codes(each):
            columns[each.position] = each.numbers()
        else:
            columns[each.position] = as_labels(unescaped(each.text), more=table.missing)
            if each.found & cell.TEXT and each.found & (cell.NUMBER | cell.MALFORMED):
                mixed.append(_mixed(table, each))
            continue
        if each.found & cell.MISSING_WORD:
            notes.count_missing(each.cells(cell.MISSING_WORD).to_list())
    return replace(table, columns=columns), mixed


def refuse_malformed(mixed: list[MixedColumn], names: list[str]) -> None:
    if not (faulty := [each for each in mixed if each.is_malformed]):
        return
    words = list(dict.fromkeys(word for each in faulty for word in each.words))
    others = f" All such words: {listing(words, most=30)}." * (len(words) > 1)
    decimal = f"give {ref('decimal')}, " * bool(cell.is_number(words[0]))
    raise InputError(
        f"{faulty[0].place} holds {words[0]!r} among numbers.{others} Fix the cells, {decimal}"
        f"list the words that mean missing in {ref('missing')}, or leave "
        f"{listing((names[each.position] for each in faulty), most=3)} out with {ref('exclude')}."
    )


def with_nulls(column: pl.Series, missing: list[float], as_zero: bool = False) -> pl.Series:
    """A column with NaN and the `missing` numbers as null, or else as 0."""
    if not column.dtype.is_numeric():
        return column
    if column.dtype.is_float() and math.isnan(column.sum()):
        column = column.fill_nan(None)
    if missing:
        column = column.set(column.cast(pl.Float64).is_in(missing).fill_null(False), None)
    return column.fill_null(0) if as_zero else column


def missing_numbers(table: Table) -> list[float]:
    words = pl.Series(table.missing, dtype=pl.String)
    return words.cast(pl.Float64, strict=False).drop_nulls().to_list()


def _mixed(table: Table, column: Parsed) -> MixedColumn:
    words, malformed = column.cells(cell.TEXT), column.cells(cell.MALFORMED)
    numbers = pl.Series(column.values[column.kinds & cell.NUMBER > 0])
    is_malformed = are_mostly_numbers(numbers, words) or 2 * malformed.len() >= words.len()
    row = int(np.flatnonzero(column.kinds & cell.TEXT)[0])
    place = table.place(row, table.names[column.position])
    return MixedColumn(
        column.position, place, words.unique(maintain_order=True).to_list(), is_malformed
    )


def _are_codes(column: Parsed) -> bool:
    """Whether it holds digits of one length, such as 01005 and 12006."""
    if not column.found & cell.ZERO_PADDED or column.found & cell.REAL:
        return False
    return column.cells(cell.NUMBER).str.len_bytes().n_unique() == 1
