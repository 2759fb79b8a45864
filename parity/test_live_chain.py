import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from parity import comparisons, r
from parity.comparisons import TARGET
from parity.live import check
from parity.praznik_tables import NUMBERS, seeds, tables


@pytest.fixture(scope="module", autouse=True)
def packages():
    r.require("praznik", "tspTransform")
    r.require("CORElearn")
    r.require("AppliedPredictiveModeling")


@given(tables(NUMBERS, least_rows=20), seeds, st.sampled_from(["equalK", "expRank"]), st.data())
def test_chain(table, seed, neighbours, data):
    assume(all(column.n_unique() > 1 for column in table))  # `screen` leaves constants out.
    family = "RReliefF" if table[TARGET].dtype.is_float() else "ReliefF"
    k = data.draw(st.integers(1, min(12, math.comb(table.width - 1, 2))))
    gaps = comparisons.chain(table, k, estimator=family + neighbours, nperm=8, seed=seed)
    check("chain", "AppliedPredictiveModeling", gaps)
