"""From a target column to an outcome."""

import polars as pl

from polars_tsp._core.checks import one_of
from polars_tsp._core.errors import InputError, warn
from polars_tsp.data.columns import require_column
from polars_tsp.data.words import as_labels
from polars_tsp.study.outcomes import OUTCOMES, TASKS, Outcome
from polars_tsp.study.outcomes.columns import (
    infer_task,
)


def read_target(table: pl.DataFrame, target: str, task: str | None = None) -> Outcome:
    """Check the target, and warn of rows without one, which the caller then drops."""
    column = table.get_column(require_column(table.columns, target, "target"))
    return target_of(column, task)


def target_of(column: pl.Series, task: str | None = None) -> Outcome:
    if task is not None:
        one_of("task", task, TASKS)
    name, column = column.name, column.alias("cells")  # See `cells_of`.
    column = with_nulls(column, name)
    if column.count() == 0:
        raise InputError(f"The target {name!r} is empty in every row. Choose another.")
    outcome = OUTCOMES[task or infer_task(column, name)].read(column, name)
    if dropped := column.null_count():
        warn(f"Left out {dropped:,} of {column.len():,} rows that have no {name!r}.")
    return outcome


def with_nulls(column: pl.Series, name: str) -> pl.Series:
    """The column with NaN, blank text and words such as NA as null."""
    if column.dtype.is_float() or column.dtype.is_decimal():
        return column.cast(pl.Float64).fill_nan(None)
    if isinstance(column.dtype, pl.String | pl.Categorical):
        return as_labels(column.cast(pl.String))
    if column.dtype.is_integer() or isinstance(column.dtype, pl.Boolean | pl.Enum | pl.Null):
        return column
    raise InputError(
        f"The target {name!r} has type {column.dtype}. Cast it to text for classes, or to a number."
    )
