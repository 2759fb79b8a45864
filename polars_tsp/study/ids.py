"""Columns that name or count the samples rather than measure them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.study.words import text_as_numbers

IDENTIFIER, ROW_NUMBER = "identifier", "row number"

_LEAST_NUMBERED_ROWS = 12


def is_identifier(column: pl.Series) -> bool:
    """Whether a text column differs in each row, and holds no fractional number."""
    filled = column.drop_nulls()
    if filled.n_unique() < filled.len() or 2 * filled.len() <= column.len():
        return False
    numbers = text_as_numbers(filled).fill_nan(None)
    return not (numbers != numbers.floor()).any()


def are_row_numbers(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which columns hold whole numbers that rise strictly, over enough rows to rule out chance."""
    if len(values) < _LEAST_NUMBERED_ROWS:
        return np.zeros(values.shape[1], dtype=np.bool_)
    rising = _rise(values[:_LEAST_NUMBERED_ROWS])
    suspects = values[:, rising]
    rising[rising] = _rise(suspects) & (suspects == np.floor(suspects)).all(axis=0)
    return rising


def _rise(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray((values[1:] > values[:-1]).all(axis=0))
