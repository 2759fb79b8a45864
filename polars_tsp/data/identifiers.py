"""Columns that name or count the samples rather than measure them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.frames import are_whole
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.vocabulary import is_id_name, names_a_person
from polars_tsp.data.words import text_as_numbers, without_blanks

IDENTIFIER, ROW_NUMBER = "identifier", "row number"

_LEAST_NUMBERED_ROWS = 12


def is_identifier(column: pl.Series) -> bool:
    """Whether a column is whole numbers named like ids, or text that differs in each row."""
    cells = column.alias("")
    if cells.dtype.is_numeric():
        return is_id_name(column.name) and bool(are_whole(cells))
    filled = cells.cast(pl.String).drop_nulls()
    if filled.n_unique() < filled.len() or 2 * filled.len() <= column.len():
        return False
    return bool(are_whole(text_as_numbers(filled)))


def identifies(table: pl.DataFrame, name: str, dtype: pl.DataType) -> bool:
    """Whether a column tells the sample or its patient, and so belongs beside any result."""
    if type(dtype) is not pl.String and not is_id_name(name):
        return False
    return names_a_person(name) or is_identifier(table[name])


def as_ids(text: pl.Series) -> pl.Series:
    """Ids that repeat become categories, so that they are not taken for a gene stored as text."""
    cells = text.alias("")
    return text if cells.is_unique().all() else cells.cast(pl.Categorical).alias(text.name)


def looks_like_ids(text: pl.Series) -> bool:
    """Mostly distinct words or zero-padded codes. A few repeats are a mistake to report."""
    filled = without_blanks(text)
    numbers = text_as_numbers(filled.str.replace_all(r"[.,'’\s]", "").str.replace("−", "-"))
    if filled.str.to_lowercase().is_in(["true", "false"]).all():
        return False
    padded = filled.str.contains(r"^0\d+$").any() and not filled.str.contains("[.,]").any()
    return (2 * numbers.count() < filled.len() or padded) and filled.n_unique() > 0.75 * text.len()


def _are_row_numbers(values: NDArray[np.float64], least: int) -> NDArray[np.bool_]:
    """Which columns count the rows from 0 or 1, in any order, over enough to rule out chance."""
    if len(values) < least:
        return np.zeros(values.shape[1], dtype=np.bool_)
    lowest = values.min(axis=0)
    found = np.isin(lowest, (0, 1)) & (values.max(axis=0) == lowest + len(values) - 1)
    found[found] = (np.diff(np.sort(values[:, found], axis=0), axis=0) == 1).all(axis=0)
    return np.asarray(found)


def is_row_number(column: pl.Series, least: int = _LEAST_NUMBERED_ROWS) -> bool:
    numbers = column.cast(pl.Float64, strict=False)
    could_be = numbers.max() in (len(column) - 1, len(column))
    return could_be and bool(_are_row_numbers(numbers.to_numpy()[:, None], least)[0])


def counts_rows(text: pl.Series) -> bool:
    """Whether text is nothing but the rows' positions, which say nothing about a sample."""
    in_order = is_row_number(text, least=1) and text.cast(pl.Float64).is_sorted()
    return in_order and not text.str.contains(r"^0\d").any()


def find_row_numbers(X: FeatureMatrix, any_order: bool) -> NDArray[np.bool_]:
    """Which features go up by one, but for the gaps that an earlier filter left."""
    n_rows, found = X.shape[0], np.zeros(X.shape[1], dtype=np.bool_)
    if n_rows < _LEAST_NUMBERED_ROWS:
        return found
    head = X.block(0, _LEAST_NUMBERED_ROWS)
    close = are_whole(head) & (np.fmax.reduce(head) < np.fmin.reduce(head) + 3 * n_rows)
    close[close] = ~(np.diff(np.sort(head[:, close], axis=0), axis=0) == 0).any(axis=0)
    for positions, values in X.column_blocks(np.flatnonzero(close)):
        steps = np.diff(np.sort(np.where(np.isinf(values), np.nan, values), axis=0), axis=0)
        by_one, rising = (steps == 1).mean(axis=0), ~(values[1:] <= values[:-1]).any(axis=0)
        numbered = rising & (by_one >= (0.8 if n_rows < 20 else 0.4))
        if any_order:
            numbered |= _are_row_numbers(values, _LEAST_NUMBERED_ROWS) | (
                (by_one >= 0.9) & (n_rows >= 20)
            )
        found[positions] = numbered & ~(steps < 1).any(axis=0) & are_whole(values)
    return found
