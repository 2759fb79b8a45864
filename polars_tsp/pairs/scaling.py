"""R's `scale()`, for arrays and as native expressions, alike to the bit.

R adds in extended precision, so columns with the same values in another order get the same mean
and spread, and their ties survive. Plain double sums would break such ties. Here each value is
split into a coarse part, which adds up exactly in any order, and a tiny rest.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.parallel import blocks_of
from polars_tsp.stats.arrays import Reals


def standardize(matrix: Reals) -> Reals:
    """Each column less its mean, over its standard deviation. Without spread it becomes NaN.

    >>> standardize(np.array([[1.0, 7.0], [2.0, 7.0], [3.0, 7.0]])).tolist()
    [[-1.0, nan], [0.0, nan], [1.0, nan]]
    """
    scaled = np.empty_like(matrix, dtype=np.float64)
    for start, stop in blocks_of(matrix.shape[1], len(matrix), share=1 / 64):
        scaled[:, start:stop] = _standardize_block(matrix[:, start:stop])
    return scaled


def standardize_lazily(frame: pl.LazyFrame, columns: pl.Expr) -> pl.LazyFrame:
    """`standardize` on the Float64 `columns`, in which null, never NaN, is missing."""
    count = columns.count().cast(pl.Float64)
    spread = (_sum(columns * columns, pl.Expr.sum) / (count - 1)).sqrt()
    # Given one divisor for a whole column, polars multiplies by its reciprocal, which rounds twice.
    spread_in_each_row = columns * 0 + spread
    centred = frame.with_columns(columns - _mean(columns, count, pl.Expr.sum))
    return centred.with_columns(columns / spread_in_each_row).with_columns(columns.fill_nan(None))


def _standardize_block(block: Reals) -> Reals:
    present = ~np.isnan(block)
    count = np.count_nonzero(present, axis=0)
    total = partial(np.sum, axis=0, where=present)
    with np.errstate(all="ignore"):
        centred = block - _mean(block, count, total)
        return np.asarray(centred / np.sqrt(_sum(centred * centred, total) / (count - 1)))


# The arguments below are either all arrays or all expressions.


def _sum(values: Any, total: Callable[[Any], Any]) -> Any:
    coarse = _coarse(values, total(abs(values)))
    return total(coarse) + total(values - coarse)


def _mean(values: Any, count: Any, total: Callable[[Any], Any]) -> Any:
    """The sum is never rounded before the division, as in R's `colMeans`."""
    size = total(abs(values))
    coarse = _coarse(values, size)
    rough = _coarse(total(coarse) / count, size)
    return rough + (total(coarse) - rough * count + total(values - coarse)) / count


def _coarse(values: Any, size: Any) -> Any:
    """`values`, rounded to a grid on which every sum up to `size` is exact."""
    return (values + 4 * size) - 4 * size
