"""From a target's cells to class codes or numbers."""

import numpy as np
import polars as pl

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, LimitError, ref, warn
from polars_tsp._core.limits import MAX_CLASSES
from polars_tsp.data.frames import are_whole, is_nominal
from polars_tsp.data.labels import refuse_lookalike_labels
from polars_tsp.data.options import Task
from polars_tsp.data.words import check_numeric
from polars_tsp.stats.arrays import Codes, Reals

_MOST_WHOLE_NUMBER_CLASSES = 10
_SMALL_CLASS = 3


def infer_task(column: pl.Series, name: str) -> Task:
    if column.dtype == pl.String and column.n_unique() > _MOST_WHOLE_NUMBER_CLASSES:
        try:
            check_numeric(column, name, "Fix the cell.")
        except InputError as error:
            raise InputError(
                f"{error.template} If these are classes, pass {ref('task', 'classification')}."
            ) from None
    if not column.dtype.is_numeric():
        return "classification"
    if _has_fractions(column):
        return "regression"
    distinct = column.drop_nulls().n_unique()
    if distinct <= _MOST_WHOLE_NUMBER_CLASSES:
        return "classification"
    if not _could_be_codes(column.drop_nulls().cast(pl.Float64).to_numpy()):
        return "regression"
    raise InputError(
        f"The target {name!r} has {distinct:,} distinct whole numbers, which could be "
        f"classes or amounts. Pass {ref('task', 'classification')} or {ref('task', 'regression')}."
    )


def _could_be_codes(values: Reals) -> bool:
    """Classes are numbered from 0 or 1 with few gaps, or have codes far apart that all recur."""
    levels, sizes = np.unique(values, return_counts=True)
    filled = len(levels) / (levels[-1] - levels[0] + 1)
    if levels[0] in (0, 1) and filled >= 0.9:
        # Counts thin out into values that are seen once. Nothing but such values is a row number.
        return not 0.2 <= np.mean(sizes == 1) < 1
    return bool(filled < 0.5 and sizes.min() >= _SMALL_CLASS)


def _has_fractions(column: pl.Series) -> bool:
    return column.dtype.is_float() and not are_whole(column)


def as_classes(column: pl.Series, name: str) -> tuple[Codes, tuple[str, ...]]:
    cells = column.to_list()
    declared = column.dtype.categories.to_list() if isinstance(column.dtype, pl.Enum) else None
    levels = declared or sorted(set(cells) - {None})
    if column.dtype.is_float() and not _has_fractions(column):
        classes = [f"{level + 0.0:.0f}" for level in levels]
    else:
        classes = pl.Series(levels, dtype=column.dtype).cast(pl.String).to_list()
    if column.dtype == pl.String:
        refuse_lookalike_labels(classes, name)
    if len(classes) > MAX_CLASSES:
        raise LimitError(
            f"The target {name!r} has {len(classes):,} classes, past the limit of "
            f"{MAX_CLASSES:,}. Check that it is the right column, or group its values."
        )
    codes = {None: -1} | {level: code for code, level in enumerate(levels)}
    values = np.array([codes[cell] for cell in cells], dtype=np.int32)
    sizes = np.bincount(values[values >= 0], minlength=len(classes))
    if np.count_nonzero(sizes) < 2:
        raise InputError(
            f"The target {name!r} has only one class, {classes[sizes.argmax()]!r}. "
            "Keep rows of at least two classes."
        )
    if sizes.max() == 1 and sizes.sum() > _MOST_WHOLE_NUMBER_CLASSES:
        raise InputError(
            f"The target {name!r} differs in every row, like an identifier. "
            "Choose the column that holds the classes."
        )
    if small := [c for c, size in zip(classes, sizes, strict=True) if 0 < size < _SMALL_CLASS]:
        warn(f"Classes of {name!r} with under {_SMALL_CLASS} rows tell little: {listing(small)}.")
    return values, tuple(classes)


def as_numbers(column: pl.Series, name: str) -> Reals:
    if is_nominal(column.dtype):
        raise InputError(
            f"Regression needs a numeric target, and {name!r} has type {column.dtype}. "
            "Cast it to a number, or treat it as classes."
        )
    values = column.cast(pl.Float64).to_numpy().astype(np.float64)
    if (infinite := np.flatnonzero(np.isinf(values))).size:
        raise InputError(
            f"The target {name!r} is infinite in row {infinite[0] + 1}. Fix or drop that row."
        )
    if np.nanmin(values) == np.nanmax(values):
        raise InputError(f"The target {name!r} has only one value. Choose one that varies.")
    return values
