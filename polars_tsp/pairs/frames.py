"""The pair transform of a DataFrame or a LazyFrame."""

from typing import TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._options import takes
from polars_tsp._parallel import spans
from polars_tsp.pairs.choice import ChosenPairs, PairSource, choose_pairs
from polars_tsp.pairs.naming import name_columns
from polars_tsp.pairs.options import TransformOptions
from polars_tsp.pairs.scaling import standardize, standardize_lazily
from polars_tsp.study.frames import Frame, Schema, numeric_matrix

SameFrame = TypeVar("SameFrame", bound=Frame)

_CELLS_AT_ONCE = 2**19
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
    return cast(SameFrame, _build(PairSource.of(frame, options)))


def _build(source: PairSource) -> Frame:
    frame, scale, choice = source.frame, source.options.scale, choose_pairs(source)
    titles = name_columns(choice, source.options)
    if isinstance(frame, pl.LazyFrame):
        return _by_expressions(frame, source.schema, choice, titles, scale)
    matrix = numeric_matrix(frame, choice.features)
    if matrix.size == 0 or _loses_digits(matrix):
        return _by_expressions(frame.lazy(), source.schema, choice, titles, scale).collect()
    built = _by_arrays(standardize(matrix) if scale else matrix, choice, titles)
    passed = [frame[choice.passed]] if choice.passed else []
    return pl.concat([*passed, *built], how="horizontal_extend")


def _loses_digits(matrix: NDArray[np.float64]) -> bool:
    """Whether some value may be a 64-bit integer that a double cannot tell from its neighbour."""
    size = np.abs(matrix)
    return bool(((size >= _LARGEST_EXACT_DOUBLE) & (size <= 2.0**128)).any())


def _by_arrays(
    matrix: NDArray[np.float64], choice: ChosenPairs, titles: list[str]
) -> list[pl.DataFrame]:
    """Blocks of pair columns. Made one by one, each column would cost more than its values."""
    incomplete = bool(np.isnan(matrix).any())
    by_row, blocks = np.ascontiguousarray(matrix), []
    for start, stop in spans(len(titles), _CELLS_AT_ONCE // len(matrix)):
        a = by_row.take(choice.first[start:stop], axis=1)
        b = by_row.take(choice.second[start:stop], axis=1)
        cells = pl.Series((a >= b).ravel())
        if incomplete:
            cells = cells.set(pl.Series((np.isnan(a) | np.isnan(b)).ravel()), None)
        blocks.append(cells.reshape(a.shape).arr.to_struct(titles[start:stop]).struct.unnest())
    return blocks


def _by_expressions(
    frame: pl.LazyFrame, schema: Schema, choice: ChosenPairs, titles: list[str], scale: bool
) -> pl.LazyFrame:
    # polars reads some names as patterns, so columns go by position and under names of our own.
    source = {name: position for position, name in enumerate(schema)}
    passed = {f"passed {i}": name for i, name in enumerate(choice.passed)}
    values = {f"feature {i}": name for i, name in enumerate(choice.features)}
    frame = frame.select(
        *(pl.nth(source[name]).alias(alias) for alias, name in passed.items()),
        *(
            _comparable(pl.nth(source[name]), schema[name], scale).alias(alias)
            for alias, name in values.items()
        ),
    )
    if scale:
        frame = standardize_lazily(frame, pl.col(list(values)))
    columns = [pl.col(alias) for alias in values]
    return frame.select(
        *(pl.col(alias).alias(name) for alias, name in passed.items()),
        *(
            (columns[a] >= columns[b]).alias(title)
            for (a, b), title in zip(choice.positions(), titles, strict=True)
        ),
    )


def _comparable(column: pl.Expr, dtype: pl.DataType, scale: bool) -> pl.Expr:
    if scale or not dtype.is_integer():
        return column.cast(pl.Float64).fill_nan(None)  # To polars NaN is the largest number.
    # polars 1.44 compares UInt64 with a signed integer as doubles.
    return column.cast(pl.Int128) if dtype == pl.UInt64 else column
