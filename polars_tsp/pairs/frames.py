"""The pair transform of a DataFrame or a LazyFrame."""

from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.options import takes
from polars_tsp._core.parallel import block_length, blocks_of
from polars_tsp.data.frames import Frame, numeric_matrix
from polars_tsp.data.remembered import plain, remember, roles_of
from polars_tsp.pairs.choice import ChosenPairs, PairSource, choose_pairs
from polars_tsp.pairs.lazy import by_expressions, in_batches
from polars_tsp.pairs.naming import name_columns
from polars_tsp.pairs.options import TransformOptions
from polars_tsp.pairs.scaling import standardize

SameFrame = TypeVar("SameFrame", bound=Frame)

_EXPRESSION_CELLS = 2_000
"""Planning one expression takes as long as comparing so many cells."""
_CELLS_A_TALL_ROW = 4_000
_LARGEST_EXACT_DOUBLE = 2**53


@takes(TransformOptions)
def transform(frame: SameFrame, options: TransformOptions) -> SameFrame:
    """Replace the features with one Boolean column a pair, a ≥ b, as praznik's `tspTransform`.

    The other columns come first, unchanged. Null or NaN on either side gives null. A LazyFrame
    stays lazy.

    >>> table = pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3], "c": [2, 2, 2]})
    >>> transform(table, sep=">=").to_dict(as_series=False)
    {'a>=b': [True, True, True], 'a>=c': [False, True, True], 'b>=c': [False, True, True]}
    """
    source = PairSource.of(frame if options.units == "ct" else plain(frame), options)
    choice, table, scale = choose_pairs(source), source.frame, options.scale
    choice = replace(choice, titles=name_columns(choice, options))
    if isinstance(table, pl.DataFrame):
        built: Frame = _build(table, choice, scale)
    elif len(choice.titles) <= block_length(_EXPRESSION_CELLS):
        built = by_expressions(table, source.schema, choice, scale)
    else:
        built = in_batches(table, source.schema, choice, scale, partial(_build, scale=scale))
    return cast(SameFrame, remember(built, roles_of(frame)))


def _build(frame: pl.DataFrame, choice: ChosenPairs, scale: bool) -> pl.DataFrame:
    if not choice.titles and choice.passed:
        return frame[choice.passed]
    matrix = numeric_matrix(frame, choice.features)
    if matrix.size == 0 or _loses_digits(matrix):
        return by_expressions(frame.lazy(), frame.schema, choice, scale).collect()
    by_height = _by_columns if len(matrix) >= block_length(_CELLS_A_TALL_ROW) else _by_arrays
    built = by_height(standardize(matrix) if scale else matrix, choice)
    passed = [frame[choice.passed]] if choice.passed else []
    return pl.concat([*passed, *built], how="horizontal_extend")


def _loses_digits(matrix: NDArray[np.float64]) -> bool:
    """Whether some value may be a 64-bit integer that a double cannot tell from its neighbour."""
    size = np.abs(matrix)
    return bool(((size >= _LARGEST_EXACT_DOUBLE) & (size <= 2.0**128)).any())


def _by_columns(matrix: NDArray[np.float64], choice: ChosenPairs) -> list[pl.DataFrame]:
    """polars compares long columns straight into bits."""
    columns = [pl.Series(values, nan_to_null=True) for values in matrix.T]
    pairs = zip(choice.positions(), choice.titles, strict=True)
    return [pl.DataFrame([(columns[a] >= columns[b]).alias(title) for (a, b), title in pairs])]


def _by_arrays(matrix: NDArray[np.float64], choice: ChosenPairs) -> list[pl.DataFrame]:
    """Blocks of pair columns. Made one by one, each column would cost more than its values."""
    incomplete = bool(np.isnan(matrix).any())
    by_row, titles, blocks = np.ascontiguousarray(matrix), choice.titles, []
    for start, stop in blocks_of(len(titles), len(matrix), share=1 / 8):
        a = by_row.take(choice.first[start:stop], axis=1)
        b = by_row.take(choice.second[start:stop], axis=1)
        cells = pl.Series((a >= b).ravel())
        if incomplete:
            cells = cells.set(pl.Series((np.isnan(a) | np.isnan(b)).ravel()), None)
        blocks.append(cells.reshape(a.shape).arr.to_struct(titles[start:stop]).struct.unnest())
    return blocks
