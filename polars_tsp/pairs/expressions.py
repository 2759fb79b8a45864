"""Pair comparisons as expressions."""

import polars as pl

from polars_tsp._core.errors import InputError, OptionError, TspError
from polars_tsp.pairs.choice import PairSource, choose_pairs
from polars_tsp.pairs.frames import transform
from polars_tsp.pairs.naming import name_columns
from polars_tsp.pairs.options import TransformOptions


def at_least(left: pl.Expr, right: str | pl.Expr) -> pl.Expr:
    """Whether `left` ≥ `right`, under `left`'s name; null where either is null or NaN.

    >>> table = pl.DataFrame({"a": [1.0, 2.0, float("nan")], "b": [2, 2, 2]})
    >>> table.select(at_least(pl.col("a"), "b")).to_series().to_list()
    [False, True, None]
    """
    right = as_expression(right, "The other side")
    return pl.when(_is_number(left) & _is_number(right)).then(left >= right)


def transform_struct(expr: pl.Expr, *, sep: str | None = "__") -> pl.Expr:
    """`transform` on the fields of a struct, giving a struct.

    >>> table = pl.DataFrame({"a": [1], "b": [2], "c": [0]})
    >>> table.select(transform_struct(pl.struct("a", "b", "c"))).item()
    {'a__b': False, 'a__c': True, 'b__c': True}
    """
    options = TransformOptions(sep=sep)

    def check_fields(column: pl.Series) -> pl.Series:
        name_columns(choose_pairs(PairSource.of(_fields(column), options)), options)
        return column

    def transform_fields(column: pl.Series) -> pl.Series:
        try:
            return transform(_fields(column), sep=sep).to_struct(column.name)
        except TspError:
            return column

    # polars learns the result's type from a trial on made-up rows, and would hide that trial's
    # error. So the step before, whose type is known, is the one that refuses bad input.
    return expr.map_batches(check_fields, pl.self_dtype()).map_batches(transform_fields)


def as_expression(column: str | pl.Expr, role: str) -> pl.Expr:
    """An expression as it is; a name as that very column, even if it looks like a pattern."""
    if isinstance(column, pl.Expr):
        return column
    if not isinstance(column, str):
        raise OptionError(f"{role} must be a column name or an expression, not {column!r}.")
    is_pattern = column == "*" or (column.startswith("^") and column.endswith("$"))
    return pl.col(f"^{pl.escape_regex(column)}$" if is_pattern else column)


def _fields(column: pl.Series) -> pl.DataFrame:
    if not isinstance(column.dtype, pl.Struct):
        raise InputError(
            f"{column.name!r} has type {column.dtype}, and pairs need a struct of features. "
            "Gather them with pl.struct(...)."
        )
    return column.struct.unnest()


def _is_number(values: pl.Expr) -> pl.Expr:
    # The product makes polars refuse text and dates, which it would otherwise compare.
    return (values * 1).cast(pl.Float64).is_not_nan()
