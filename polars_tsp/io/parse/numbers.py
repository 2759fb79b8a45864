"""From text cells to numbers, many cells at a time."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.words import MISSING_WORDS, PLAIN_WORDS

# What a cell holds. These are bits, so that one OR tells what a whole column holds.
EMPTY, WHOLE, REAL, ZERO_PADDED, MALFORMED, BOOLEAN, WORD, MISSING_WORD = 0, 1, 2, 4, 8, 16, 32, 64
NUMBER = WHOLE | REAL | ZERO_PADDED
TEXT = MALFORMED | BOOLEAN | WORD

NUMBER_LIKE = r"^[-+−]?(\d{1,3}([.,'’\s]\d{3})+|[.,]?\d+)([.,]\d*)?([eE][-+]?\d+)?$"
"""A number in any notation."""
is_number: Callable[[str], object] = re.compile(NUMBER_LIKE).match
is_fraction: Callable[[str], object] = re.compile(r"\s*-?\d+[.,]\d+\s*$").match

# These patterns are for a decimal point. Text with a decimal comma has its marks swapped first.
_GROUPED = r"^[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d+)?$"
_FRACTION = r"^[-+]?(\d*|[1-9]\d{0,2}(['’\s]\d{3})+)\.\d+([eE][-+]?\d+)?$"
_FRACTION_OR_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_SURELY_THOUSANDS = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(,\d{3}|\.\d+)$"


@dataclass(frozen=True)
class Notation:
    """How a file writes its numbers."""

    decimal: str = "."
    thousands: bool = False
    """Whether the other of point and comma is known to group thousands."""


def proved_notation(cells: pl.Series) -> Notation | None:
    """The notation that these cells leave no doubt about, if any."""
    marked = cells.filter(cells.str.contains("[.,]"))
    if marked.is_empty():
        return None
    proofs = {}
    for mark in ".,":
        text = _with_point(marked, mark)
        if text.str.contains(_SURELY_THOUSANDS).any():
            return Notation(mark, thousands=True)
        proofs[mark] = (
            text.str.contains(_FRACTION) & ~text.str.contains(_FRACTION_OR_THOUSANDS)
        ).sum()
    return Notation(max(proofs, key=proofs.__getitem__)) if any(proofs.values()) else None


def find_notation(
    blocks: Callable[[], Iterable[pl.Series]], separator: str | None, place: Callable[[str], str]
) -> Notation:
    """The notation of a table's cells. `place` says where a cell's text is found."""
    doubtful: dict[str, str] = {}
    for block in blocks():
        if proved := proved_notation(block):
            return proved
        marked = block.filter(block.str.contains("[.,]"))
        for mark in ".,":
            if (either := _with_point(marked, mark).str.contains(_FRACTION_OR_THOUSANDS)).any():
                doubtful.setdefault(mark, marked[either.arg_true()[0]])
    usual = "," if separator == ";" else "."
    hundreds = (block.str.contains(r"^[1-9]\d\d$").any() for block in blocks())
    for mark, cell in doubtful.items():
        # 523 beside 1.234 looks like counts, but a file of commas has no such convention.
        if mark != usual or (separator not in (",", None) and any(hundreds)):
            raise InputError(
                f"{place(cell)} holds {cell!r}, where {mark!r} could mark decimals or thousands. "
                f"Give the decimal mark, '.' or ',', as {ref('decimal')}."
            )
    return Notation(usual if doubtful else ".")


def parse(
    cells: pl.Series, notation: Notation, missing: Collection[str] = ()
) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """Each trimmed cell's value, NaN if it has none, and its kind. `missing` are more words."""
    text = _with_point(cells, notation.decimal)
    numbers = text.cast(pl.Float64, strict=False)
    if (odd := numbers.is_null().arg_true()).len():
        text = text.clone().scatter(odd, _plain_digits(text.gather(odd), notation))
        numbers = text.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    kinds = np.where(np.isnan(values), np.uint8(EMPTY), np.uint8(REAL))

    exact = np.abs(values) < 2.0**53
    if (exact & (values == np.floor(values))).any():
        whole = exact & text.cast(pl.Int64, strict=False).is_not_null().to_numpy()
        padded = text.str.starts_with("0") & (text.str.len_bytes() > 1)
        kinds[whole] = WHOLE
        kinds[whole & padded.to_numpy()] = ZERO_PADDED

    others = numbers.is_null().arg_true().to_numpy()
    words = cells.gather(others).str.to_lowercase()
    kinds[others] = WORD
    kinds[others[words.str.contains(NUMBER_LIKE).to_numpy()]] = MALFORMED
    kinds[others[words.is_in(MISSING_WORDS).to_numpy()]] = MISSING_WORD
    kinds[others[words.is_in([*PLAIN_WORDS, *map(str.lower, missing)]).to_numpy()]] = EMPTY
    for word, value in (("false", 0.0), ("true", 1.0)):
        found = others[(words == word).to_numpy()]
        kinds[found], values[found] = BOOLEAN, value
    return values, kinds


def _with_point(cells: pl.Series, decimal: str) -> pl.Series:
    return cells if decimal == "." else cells.str.replace_many([",", "."], [".", ","])


def _plain_digits(cells: pl.Series, notation: Notation) -> pl.Series:
    """The cells with no typeset minus and no marks between thousands."""
    text = cells.str.replace("−", "-", literal=True)
    marks = r"[,'’\s]" if notation.thousands else r"['’\s]"
    return text.str.replace_all(marks, "").zip_with(text.str.contains(_GROUPED), text)
