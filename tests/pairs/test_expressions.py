import math
from datetime import date

import polars as pl
import pytest

from polars_tsp import InputError, OptionError
from polars_tsp.pairs import at_least, transform, transform_struct

TABLE = pl.DataFrame(
    {"a": [1.0, 2.5, math.nan, None, math.inf], "b": [1, 3, 0, 0, 9], "^.*$": [2, 2, 2, 2, None]}
)


def test_at_least_is_null_where_a_side_is_missing():
    result = TABLE.select(at_least(pl.col("a"), "b"), at_least(pl.col("b"), pl.col("a")))
    assert result.to_dict(as_series=False) == {
        "a": [True, False, None, None, True],
        "b": [True, True, None, None, False],
    }


def test_at_least_takes_a_name_literally():
    result = TABLE.select(at_least(pl.col("b"), "^.*$"))
    assert result.to_series().to_list() == [False, True, False, False, None]


@pytest.mark.parametrize(("left", "right"), ["dx", "xd", "dd"])
def test_at_least_refuses_dates(left, right):
    table = pl.DataFrame({"d": [date(2020, 1, 1)], "x": [9.5]})
    with pytest.raises(pl.exceptions.PolarsError):
        table.select(pl.col(left).tsp.ge(right))


def test_at_least_refuses_text_and_bare_numbers():
    with pytest.raises(pl.exceptions.InvalidOperationError):
        pl.DataFrame({"a": ["10"], "b": ["9"]}).select(at_least(pl.col("a"), "b"))
    with pytest.raises(OptionError, match="column name or an expression"):
        at_least(pl.col("a"), 3)


@pytest.mark.parametrize("fields", [pl.struct(pl.all()), pl.col("packed")])
def test_a_struct_is_transformed_like_a_frame(fields):
    table = TABLE.with_columns(label=pl.lit("x"))
    source = table.to_struct("packed").to_frame() if fields.meta.is_column() else table
    query = source.lazy().select(transform_struct(fields, sep=">").alias("pairs")).unnest("pairs")
    expected = transform(table, sep=">")
    assert query.collect_schema() == expected.schema
    assert query.collect().equals(expected)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (pl.col("a"), "need a struct"),
        (pl.struct("a"), "at least 2 feature"),
        (pl.struct("a", "b", c=pl.Series(["1.5", "2.5", "3.5", "x", "1"])), "row 4 holds 'x'"),
    ],
)
def test_a_bad_struct_gets_our_error(fields, message):
    with pytest.raises(InputError, match=message):
        TABLE.select(transform_struct(fields))
