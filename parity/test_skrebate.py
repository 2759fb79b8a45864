"""MultiSURF beside skrebate's, on complete tables. It needs no R."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parity.live import check
from polars_tsp import relief
from tests.relief.tables import SEEDS, make_table

skrebate = pytest.importorskip("skrebate")

KINDS = ["real", "count", "boolean"]


@settings(max_examples=settings().max_examples // 2)
@given(
    SEEDS,
    st.integers(30, 90),
    st.lists(st.sampled_from(KINDS), min_size=4, max_size=9) | st.just(["real"] * 135),
    st.sampled_from([0, 2, 3, 5]),
)
def test_multisurf(seed, n_rows, kinds, classes):
    table = make_table(seed, n_rows, kinds, classes=classes)
    values = np.array(table.drop("y").cast(pl.Float64))
    theirs = skrebate.MultiSURF().fit(values, table["y"].to_numpy()).feature_importances_
    ours = relief.score(table, "y", estimator="MultiSURF")["score"]
    check("MultiSURF", "skrebate", np.abs(ours.to_numpy() - theirs))
