"""A target of many whole numbers is an amount, unless they could be the codes of classes."""

import numpy as np
import polars as pl
import pytest

from polars_tsp import InputError, rank

RANDOM = np.random.default_rng(1)
GENES = pl.DataFrame(RANDOM.normal(size=(180, 4)), list("abcd"))


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.normal(55, 9, 180).round(),
        np.arange(180) % 30 + 40,
        RANDOM.integers(0, 5000, 180),
        RANDOM.geometric(0.1, 180) - 1,
        RANDOM.integers(-20, 20, 180),
    ],
    ids=["ages", "ages that all recur", "loads", "counts", "changes"],
)
def test_amounts(values):
    table = GENES.with_columns(y=values)
    assert rank(table, "y").equals(rank(table, "y", task="regression"))


@pytest.mark.parametrize(
    "values",
    [np.arange(180) % 15, np.arange(180) % 12 * 100 + 101, np.arange(1, 181)],
    ids=["clusters", "codes", "row numbers"],
)
def test_what_is_open(values):
    with pytest.raises(InputError, match="classes or amounts"):
        rank(GENES.with_columns(y=values), "y")
