"""A table of text cells, as CSV and Excel files give it, and the types of its columns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.errors import InputError, ref
from polars_tsp.io import _numbers as cell
from polars_tsp.io._numbers import Notation, find_notation, parse

BLOCK_CELLS = 250_000

# Fewer than for numbers: 'None', 'null' and 'Na' are labels in real studies.
MISSING_LABELS = ["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "<NA>"]

ESCAPED = r"^'([-=+@])"
"""The apostrophe with which a writer kept a name from being a formula."""

_PROBED_ROWS = 50


@dataclass(frozen=True)
class CellTable:
    """A view of a file's cells: `cells[columns[j] + rows[i]]` is row i of column j.

    Choosing columns and rows, or turning the table, only changes those two arrays.
    """

    source: str
    names: list[str]
    cells: pl.Series
    columns: NDArray[np.int64]
    rows: NDArray[np.int64]
    lines: Sequence[int]
    """Where in the file each of its rows is."""
    separator: str | None = None
    decimal: str | None = None

    def text(self, position: int) -> pl.Series:
        return self._gather(self.columns[[position]]).str.replace(ESCAPED, "$1")

    def select(self, positions: Sequence[int], names: list[str]) -> "CellTable":
        return replace(self, names=names, columns=self.columns[list(positions)])

    def take(self, rows: Sequence[int]) -> "CellTable":
        return replace(self, rows=self.rows[list(rows)])

    def turned(self, names: list[str]) -> "CellTable":
        return replace(self, names=names, columns=self.rows, rows=self.columns)

    def wordy(self) -> list[bool]:
        """Which columns have words and no numbers, in rows from all over the table."""
        probe = replace(self, rows=self.rows[:: max(1, len(self.rows) // _PROBED_ROWS)])
        kinds = parse(probe._gather(self.columns), Notation())[1].reshape(len(self.names), -1)
        found = np.bitwise_or.reduce(kinds, axis=1)
        return [bool(kind and not kind & (cell.NUMBER | cell.MALFORMED)) for kind in found]

    def typed(self, labels: Collection[str] = ()) -> list[pl.Series]:
        """The columns as numbers, Booleans or text. Only `labels` may mix numbers and words."""
        notation = (
            Notation(self.decimal, thousands=True)
            if self.decimal
            else find_notation(self._blocks, self.separator, self._place_of)
        )
        return [
            column
            for start, text in zip(self._starts(), self._blocks(), strict=True)
            for column in self._typed_block(start, text, notation, labels)
        ]

    def _typed_block(
        self, start: int, text: pl.Series, notation: Notation, labels: Collection[str]
    ) -> Iterator[pl.Series]:
        height = len(self.rows)
        values, kinds = (array.reshape(-1, height) for array in parse(text, notation))
        words = None
        for j, found in enumerate(np.bitwise_or.reduce(kinds, axis=1).tolist()):
            name = self.names[start + j]
            if found == cell.BOOLEAN and name not in labels:
                yield pl.Series(name, values[j], nan_to_null=True).cast(pl.Boolean)
            elif not found & ~cell.NUMBER and not _are_codes(found, text, j, height):
                yield _numbers(name, values[j], whole=bool(found) and not found & cell.REAL)
            else:
                if name not in labels:
                    self._refuse_spoilt(start + j, kinds[j])
                words = without_missing(text) if words is None else words
                yield words.slice(j * height, height).alias(name)

    def _refuse_spoilt(self, position: int, kinds: NDArray[np.uint8]) -> None:
        spoilt = np.flatnonzero(kinds & ~np.uint8(cell.NUMBER))
        numeric = kinds & (cell.NUMBER | cell.MALFORMED) > 0
        if not (spoilt.size and numeric.any()):
            return
        # A gene that is 'Undetermined' in most samples is still a gene.
        text = self.text(position)
        n_numbers, n_words = text.filter(numeric).n_unique(), text[spoilt].n_unique()
        if 2 * numeric.sum() >= np.count_nonzero(kinds) or n_numbers > 2 * n_words:
            row = int(spoilt[0])
            remedy = f"give {ref('decimal')}, " if kinds[row] == cell.MALFORMED else ""
            raise InputError(
                f"{self._place(position, row)} holds {text[row]!r} among numbers. "
                f"Fix the cell (empty or NA if it is missing), {remedy}or leave "
                f"{self.names[position]!r} out with {ref('exclude')}."
            )

    def _starts(self) -> range:
        return range(0, len(self.columns), max(1, BLOCK_CELLS // len(self.rows)))

    def _blocks(self) -> Iterator[pl.Series]:
        """The cells of a few columns at a time, end to end."""
        starts = self._starts()
        return (self._gather(self.columns[start : start + starts.step]) for start in starts)

    def _gather(self, columns: NDArray[np.int64]) -> pl.Series:
        return self.cells.gather(np.add.outer(columns, self.rows).ravel()).str.strip_chars()

    def _place(self, position: int, row: int) -> str:
        width = self.cells.len() // len(self.lines)
        line = self.lines[(self.columns[position] + self.rows[row]) // width]
        where = f"{'line' if self.separator else 'row'} {line}"
        return f"In {self.source}, {where}, {self.names[position]!r}"

    def _place_of(self, content: str) -> str:
        start, text = next(
            pair for pair in zip(self._starts(), self._blocks(), strict=True) if content in pair[1]
        )
        column, row = divmod((text == content).arg_true()[0], len(self.rows))
        return self._place(start + column, row)


def without_missing(text: pl.Series) -> pl.Series:
    return text.set(text.is_in(MISSING_LABELS), None)


def _numbers(name: str, values: NDArray[np.float64], *, whole: bool) -> pl.Series:
    if whole and not np.isnan(values).any():
        return pl.Series(name, values.astype(np.int64))  # Far quicker than a cast by polars.
    numbers = pl.Series(name, values, nan_to_null=True)
    return numbers.cast(pl.Int64) if whole else numbers


def _are_codes(found: int, text: pl.Series, column: int, height: int) -> bool:
    """Whether a column of the block holds digits of one length, such as 01005 and 12006."""
    if not found & cell.ZERO_PADDED or found & cell.REAL:
        return False
    codes = without_missing(text.slice(column * height, height)).drop_nulls()
    return codes.str.len_bytes().n_unique() == 1
