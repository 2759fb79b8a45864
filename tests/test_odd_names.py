"""A column's name never changes a result, even one that polars could read as a pattern."""

import numpy as np
import polars as pl
import pytest

from polars_tsp import signature
from tests.tables import as_frame, random_values

TABLE = as_frame(
    random_values(1, 24, 12),
    ["a", "b"] * 12,
    id=[f"s{row}" for row in range(24)],
    batch=["p"] * 12 + ["q"] * 12,
    site=["u", "v", "w"] * 8,
    amount=np.arange(24) / 7,
)


def results(table, y, batch, amount):
    screened = table.tsp.screen(y, strata=batch, nperm=9, seed=1)
    assert screened.finding in str(screened).replace("\n", " ")
    screened.plot()
    return [
        screened.summary["p_value"],
        table.tsp.rank(amount)["mi"],
        table.tsp.screen(amount, nperm=9, seed=1).summary["relief"],
        table.mi.select(y, method="JMI")["score"],
        table.relief.permute(y, strata=batch, nperm=3, seed=1).summary["standardized"],
        table.lazy().tsp.transform().collect().to_series(-1).alias("last"),
        signature.fit(table, y).predict(table)["prediction"],
        signature.cross_validate(table, y, strata=batch, seed=1).predictions["prediction"],
    ]


@pytest.fixture(scope="module")
def expected():
    return [column.to_list() for column in results(TABLE, "y", "batch", "amount")]


@pytest.mark.parametrize("odd", ["^s.*$", "*"])
@pytest.mark.parametrize("column", ["g0", "y", "id", "batch", "site", "amount"])
def test_any_name_in_any_role(expected, column, odd):
    name = {plain: plain for plain in TABLE.columns} | {column: odd}
    table = pl.DataFrame({name[series.name]: series for series in TABLE})
    found = results(table, name["y"], name["batch"], name["amount"])
    assert [column.to_list() for column in found] == expected
