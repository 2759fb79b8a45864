"""Columns that name or count the samples rather than measure them."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.words import text_as_numbers, without_blanks

IDENTIFIER, ROW_NUMBER = "identifier", "row number"

SAMPLE_NAMES = ("sampleid", "sample", "samplename", "id", "samples")
"""The usual names of the column of sample ids, folded, the likeliest first."""
NO_NAME = r"Unnamed: \d+|\.\.\.\d+|__index_level_\d+__"
"""What R and pandas call a column that has no name."""

_PERSON = "patient|subject|participant|individual|donor|case|mouse|rat|animal"
_NUMBER = r"[ _.-]?(id|identifier|no|nr|num|number|barcode|#)"
_PERSON_NAME = re.compile(rf"(bcr_)?({_PERSON}){_NUMBER}\.?|(?!case$)({_PERSON})", re.IGNORECASE)
ID_NAME = (
    rf"(?i:({_PERSON}|sample|specimen)({_NUMBER})?\.?|(.*[ _.])?(id|no\.)"
    rf"|index|row([ _.]?(nr|no))?)|No|Nr\.?|#|{NO_NAME}"
)
"""The names under which whole numbers are ids."""

_is_id_name = re.compile(ID_NAME).fullmatch
_LEAST_NUMBERED_ROWS = 12


def is_id_name(name: str) -> bool:
    return bool(_is_id_name(name))


def names_a_person(name: str) -> bool:
    """Whether a column is named like the patient, donor or animal behind a sample."""
    return bool(_PERSON_NAME.fullmatch(name.strip()))


def is_identifier(column: pl.Series) -> bool:
    """Whether a column is whole numbers named like ids, or text that differs in each row."""
    cells = column.alias("")
    if cells.dtype.is_numeric():
        return is_id_name(column.name) and not _has_fractions(cells.cast(pl.Float64))
    filled = cells.cast(pl.String).drop_nulls()
    if filled.n_unique() < filled.len() or 2 * filled.len() <= column.len():
        return False
    return not _has_fractions(text_as_numbers(filled))


def looks_like_ids(text: pl.Series) -> bool:
    """Mostly distinct words or zero-padded codes. A few repeats are a mistake to report."""
    filled = without_blanks(text)
    numbers = text_as_numbers(filled.str.replace_all(r"[.,'’\s]", "").str.replace("−", "-"))
    if filled.str.to_lowercase().is_in(["true", "false"]).all():
        return False
    padded = filled.str.contains(r"^0\d+$").any() and not filled.str.contains("[.,]").any()
    return (2 * numbers.count() < filled.len() or padded) and filled.n_unique() > 0.75 * text.len()


def are_row_numbers(
    values: NDArray[np.float64], least: int = _LEAST_NUMBERED_ROWS
) -> NDArray[np.bool_]:
    """Which columns count the rows from 0 or 1, in any order, over enough to rule out chance."""
    if len(values) < least:
        return np.zeros(values.shape[1], dtype=np.bool_)
    lowest = values.min(axis=0)
    found = np.isin(lowest, (0, 1)) & (values.max(axis=0) == lowest + len(values) - 1)
    found[found] = (np.diff(np.sort(values[:, found], axis=0), axis=0) == 1).all(axis=0)
    return np.asarray(found)


def counts_rows(text: pl.Series) -> bool:
    """Whether text is nothing but the rows' positions, which say nothing about a sample."""
    numbers = text.cast(pl.Float64, strict=False)
    return (
        bool(are_row_numbers(numbers.to_numpy()[:, None], least=1)[0])
        and numbers.is_sorted()
        and not text.str.contains(r"^0\d").any()
    )


def _has_fractions(numbers: pl.Series) -> bool:
    return bool((numbers != numbers.floor()).any())
