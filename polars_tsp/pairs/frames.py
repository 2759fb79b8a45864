"""The pair transform of a DataFrame or a LazyFrame."""

from typing import overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._checks import flag
from polars_tsp._parallel import spans
from polars_tsp.errors import OptionError, ref
from polars_tsp.pairs.choice import MAX_PAIRS, Choice, Pairs, Request, all_or_sampled, listed
from polars_tsp.pairs.labels import label_pairs
from polars_tsp.pairs.scaling import standardize, standardize_lazily
from polars_tsp.study.columns import Columns
from polars_tsp.study.frames import Frame, Schema, numeric_matrix

_CELLS_AT_ONCE = 2**19
_LARGEST_EXACT_DOUBLE = 2**53


@overload
def transform(
    frame: pl.DataFrame,
    features: Columns = ...,
    *,
    keep: Columns = ...,
    sep: str | None = ...,
    sample: int | None = ...,
    seed: int | None = ...,
    pairs: Pairs | None = ...,
    scale: bool = ...,
    check_names: bool = ...,
    exclude: Columns = ...,
    max_pairs: int | None = ...,
) -> pl.DataFrame: ...


@overload
def transform(
    frame: pl.LazyFrame,
    features: Columns = ...,
    *,
    keep: Columns = ...,
    sep: str | None = ...,
    sample: int | None = ...,
    seed: int | None = ...,
    pairs: Pairs | None = ...,
    scale: bool = ...,
    check_names: bool = ...,
    exclude: Columns = ...,
    max_pairs: int | None = ...,
) -> pl.LazyFrame: ...


def transform(
    frame: Frame,
    features: Columns = None,
    *,
    keep: Columns = None,
    sep: str | None = "__",
    sample: int | None = None,
    seed: int | None = None,
    pairs: Pairs | None = None,
    scale: bool = False,
    check_names: bool = False,
    exclude: Columns = None,
    max_pairs: int | None = MAX_PAIRS,
) -> Frame:
    """Replace the features with one Boolean column a pair, a ≥ b, as praznik's `tspTransform`.

    The other columns come first, unchanged. Null or NaN on either side gives null.

    Args:
        frame: The table. A LazyFrame stays lazy.
        features: Names or a selector; by default the numeric columns.
        keep: Numeric columns to pass through, such as a target coded 0 and 1.
        sep: What joins a pair's two names. None names the pairs T1, T2, ….
        sample: Build only this many pairs, drawn at random.
        seed: With `sample`, draws what R draws after `set.seed(seed)`.
        pairs: Build only these: (a, b) tuples, or a frame with the columns `a` and `b`.
        scale: First standardize each feature, as R's `scale()` does.
        check_names: Repair the pairs' names as R's `make.names` does.
        exclude: Columns to drop.
        max_pairs: Refuse to build more pairs than this. None lifts the limit.

    >>> table = pl.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3], "c": [2, 2, 2]})
    >>> transform(table, sep=">=").to_dict(as_series=False)
    {'a>=b': [True, True, True], 'a>=c': [False, True, True], 'b>=c': [False, True, True]}
    """
    if pairs is not None and sample is not None:
        raise OptionError(
            f"{ref('pairs')} and {ref('sample')} both choose the pairs. Pass only one of them."
        )
    scale, check_names = flag("scale", scale), flag("check_names", check_names)
    request = Request.of(frame, features, keep, exclude, max_pairs)
    choice = all_or_sampled(request, sample, seed) if pairs is None else listed(request, pairs)
    labels = label_pairs(choice, sep, check_names=check_names)
    if isinstance(frame, pl.LazyFrame):
        return _by_expressions(frame, request.schema, choice, labels, scale)
    matrix = numeric_matrix(frame, choice.features)
    if matrix.size == 0 or _loses_digits(matrix):
        return _by_expressions(frame.lazy(), request.schema, choice, labels, scale).collect()
    built = _by_arrays(standardize(matrix) if scale else matrix, choice, labels)
    passed = [frame[choice.passed]] if choice.passed else []
    return pl.concat([*passed, *built], how="horizontal_extend")


def _loses_digits(matrix: NDArray[np.float64]) -> bool:
    """Whether some value may be a 64-bit integer that a double cannot tell from its neighbour."""
    size = np.abs(matrix)
    return bool(((size >= _LARGEST_EXACT_DOUBLE) & (size <= 2.0**128)).any())


def _by_arrays(
    matrix: NDArray[np.float64], choice: Choice, labels: list[str]
) -> list[pl.DataFrame]:
    """Blocks of pair columns. Made one by one, each column would cost more than its values."""
    incomplete = bool(np.isnan(matrix).any())
    by_row, blocks = np.ascontiguousarray(matrix), []
    for start, stop in spans(len(labels), _CELLS_AT_ONCE // len(matrix)):
        a = by_row.take(choice.first[start:stop], axis=1)
        b = by_row.take(choice.second[start:stop], axis=1)
        cells = pl.Series((a >= b).ravel())
        if incomplete:
            cells = cells.set(pl.Series((np.isnan(a) | np.isnan(b)).ravel()), None)
        blocks.append(cells.reshape(a.shape).arr.to_struct(labels[start:stop]).struct.unnest())
    return blocks


def _by_expressions(
    frame: pl.LazyFrame, schema: Schema, choice: Choice, labels: list[str], scale: bool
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
            (columns[a] >= columns[b]).alias(label)
            for (a, b), label in zip(choice.positions(), labels, strict=True)
        ),
    )


def _comparable(column: pl.Expr, dtype: pl.DataType, scale: bool) -> pl.Expr:
    if scale or not dtype.is_integer():
        return column.cast(pl.Float64).fill_nan(None)  # To polars NaN is the largest number.
    # polars 1.44 compares UInt64 with a signed integer as doubles.
    return column.cast(pl.Int128) if dtype == pl.UInt64 else column
