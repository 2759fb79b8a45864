import datetime
import math

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polars_tsp import InputError, TspWarning
from polars_tsp.information import scores

LN2 = math.log(2)
Y = ["a", "b"] * 20
SIGNAL = [True, False] * 20


def score_of(x, y=Y, **options):
    return scores(pl.DataFrame({"x": x, "y": y}), "y", **options).item(0, "score")


def from_counts(counts):
    """Rows with this contingency table."""
    x, y = np.indices(counts.shape)
    return np.repeat(x.ravel(), counts.ravel()), np.repeat(y.ravel(), counts.ravel())


@given(st.integers(0, 2**32), st.integers(2, 6), st.integers(2, 5))
def test_equal_tables_score_equally_to_the_bit(seed, n_levels, n_classes):
    rng = np.random.default_rng(seed)
    counts = rng.integers(2, 30, (n_levels, n_classes))
    shuffled = counts[rng.permutation(n_levels)][:, rng.permutation(n_classes)]
    assert len({score_of(*from_counts(table)) for table in (counts, shuffled, counts.T)}) == 1


@given(*[st.lists(st.integers(2, 19), min_size=2, max_size=4)] * 2)
def test_independence_scores_exactly_0(of_x, of_y):
    x, y = from_counts(np.outer(of_x, of_y))
    assert score_of(x, y) == score_of(x == 0, y) == 0


def test_a_long_table_stays_precise():
    counts = np.array([[300_007, 199_999], [100_003, 399_991]])
    shares = counts / counts.sum()
    expected = (shares * np.log(shares / np.outer(shares.sum(1), shares.sum(0)))).sum()
    assert score_of(*from_counts(counts)) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize(
    "x",
    [
        [None] * 10 + SIGNAL[10:],
        SIGNAL[:30] + [None] * 10,
        [math.nan] * 4 + [None] * 6 + [0.5, 1.5] * 15,
        [None] * 10 + [2**60, 2**60 + 1] * 15,
        pl.Series([None] * 10 + Y[10:], dtype=pl.Categorical),
        pl.Series([None] * 10 + Y[10:], dtype=pl.Enum(["unused", "b", "a"])),
    ],
)
def test_missing_values_scale_the_score_by_the_complete_share(x):
    assert score_of(x) == pytest.approx(0.75 * LN2)


def test_integers_with_over_10_values_are_binned_unless_categorical():
    assert score_of(np.arange(40) % 10) == pytest.approx(LN2)
    assert score_of(np.arange(40)) == score_of(np.arange(40.0)) == 0
    assert score_of(pl.Series(range(40)).cast(pl.String).cast(pl.Categorical)) == pytest.approx(LN2)


def test_a_regression_target_is_binned():
    counts = list(range(40))
    with pytest.raises(InputError, match="task="):
        score_of(SIGNAL, counts)
    assert score_of(np.arange(40.0), counts, task="regression") == pytest.approx(math.log(10))


def test_an_enum_target_may_have_more_levels_than_rows():
    y = pl.Series(Y, dtype=pl.Enum([*map(str, range(100)), "a", "b"]))
    assert score_of(SIGNAL, y) == pytest.approx(LN2)


def test_rows_without_a_target_are_dropped_first():
    table = pl.DataFrame({"b": [True, *SIGNAL], "r": [math.inf, *range(40)], "y": [None, *Y]})
    with pytest.warns(TspWarning, match="1 of 41 rows"):
        result = scores(table, "y")
    assert result.equals(scores(table[1:], "y"))


def test_which_columns_are_features():
    table = pl.DataFrame({"id": [f"s{i}" for i in range(40)], "t": SIGNAL, "b": SIGNAL, "w": Y})
    table = table.with_columns(day=datetime.date(2020, 1, 1), empty=None, n=1.5)

    def features(*args, **options):
        return scores(table.lazy(), "t", *args, **options)["feature"].to_list()

    assert features() == ["b", "w", "empty", "n"]
    assert features(exclude="b") == ["w", "empty", "n"]
    assert features(["n", "id", "b"]) == ["n", "id", "b"]
    assert features(cs.boolean()) == ["b"]


def test_any_column_name_works():
    columns = {"^.*$": [1, 2] * 20, "*": [0.5, 1.5] * 20, "": SIGNAL, "y": Y, "feature": SIGNAL}
    table = pl.DataFrame({"score": Y, **columns})
    for features in (None, list(columns)):
        assert dict(scores(table, "score", features).rows()) == dict.fromkeys(columns, LN2)


def test_more_than_46_341_columns():
    table = pl.Series(np.eye(6, 50_000, dtype=bool)).arr.to_struct().struct.unnest()
    result = scores(table.hstack([pl.Series("y", Y[:6])]), "y")
    assert (result["score"] > 0).to_list() == [True] * 6 + [False] * 49_994


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [0.5] * 39 + [-math.inf], "y": Y}, "'x' is infinite in row 40"),
        ({"x": ["0.5"] * 39 + ["0..5"], "y": Y}, "row 40 holds '0..5'"),
        ({"x": SIGNAL, "y": ["a"] * 40}, "only one class"),
        ({"x": SIGNAL, "Y": Y}, "Did you mean 'Y'"),
        ({"y": Y}, "at least 1 feature"),
        ({"x": [], "y": []}, "no rows"),
    ],
)
def test_bad_input_gets_our_error(columns, message):
    with pytest.raises(InputError, match=message):
        scores(pl.DataFrame(columns), "y")
