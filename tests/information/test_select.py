from typing import get_args

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polars_tsp import OptionError
from polars_tsp.information import Method, greedy, scores, select
from tests.naive import information as naive

METHODS = get_args(Method)


@st.composite
def tables(draw):
    """A frame with the target `y`, and each feature's categories."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.sampled_from([12, 30, 63, 64, 65, 130]))
    y = rng.permutation(np.arange(n_rows) % draw(st.integers(2, 4)))
    columns, categories = {}, {}
    for i, kind in enumerate(draw(st.lists(st.sampled_from("bbbitr"), min_size=1, max_size=7))):
        signal = rng.normal(size=n_rows) + y * rng.choice([0, 1])
        levels = signal.round().astype(int)
        cells = {"b": signal > 0.5, "i": levels % 5, "t": np.array(list("xyz"))[levels % 3]}
        column = pl.Series(cells.get(kind, signal.round(1)))
        gaps = rng.random(n_rows) < draw(st.sampled_from([0, 0, 0.2, 1]))
        columns[f"g{i}"] = column = column.set(pl.Series(gaps), None)
        categories[f"g{i}"] = naive.bins(column.to_list()) if kind == "r" else column.to_list()
    return pl.DataFrame({"y": y, **columns}), categories


def assert_picks(result, expected):
    assert result["feature"].to_list() == list(expected)
    assert result["score"].to_list() == pytest.approx(list(expected.values()), abs=1e-12)


@pytest.mark.parametrize(("method", "positive"), [*((m, False) for m in METHODS), ("MRMR", True)])
@given(tables(), st.integers(1, 8))
def test_matches_naive_twin(method, positive, drawn, k):
    table, categories = drawn
    expected = naive.select(categories, table["y"].to_list(), k, method, positive)
    assert_picks(select(table, "y", k=k, method=method, positive=positive), expected)


@given(tables())
def test_scores_match_naive_twin(drawn):
    table, categories = drawn
    y = table["y"].to_list()
    assert_picks(scores(table, "y"), {g: naive.information(x, y) for g, x in categories.items()})


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(5)
    y = np.arange(70) % 2
    table = pl.DataFrame(rng.normal(size=(70, 600)) + y[:, None] * rng.random(600) > 0)
    return table.with_columns(pl.nth(range(0, 600, 7)).shift(), y=y)


@pytest.mark.parametrize("method", METHODS)
def test_bits_codes_blocks_and_threads_give_the_same_bits(wide, method, block_cells):
    expected = select(wide, "y", k=6, method=method, threads=1)
    mixed = wide.with_columns(pl.nth(range(0, 600, 3)).cast(pl.Int8))
    block_cells(2 * 70 * 257)
    assert select(mixed, "y", k=6, method=method, threads=3).equals(expected)


@pytest.mark.parametrize("k", [1, 3, 12, 40])
def test_a_shortlist_changes_nothing(wide, k):
    """A few picks among thousands of features start from the most relevant; all of them do not."""
    noise = pl.DataFrame(np.random.default_rng(2).random((wide.height, 4000)) < 0.5)
    table = wide.with_columns(pl.nth(range(200)).cast(pl.Int8).name.suffix("'"))
    table = table.hstack(noise.rename(lambda name: f"noise_{name}"))
    expected = select(table, "y", k=table.width // 3, method="CMIM").head(k)
    assert select(table, "y", k=k, method="CMIM").equals(expected)


@pytest.mark.parametrize("method", METHODS)
def test_the_earlier_column_wins_a_tie(method):
    table = pl.DataFrame({"p": [0, 0, 1, 0, 1, 1], "q": [1, 0, 0, 1, 1, 0]}).cast(pl.Boolean)
    table = table.with_columns(y=pl.Series([1, 1, 1, 2, 2, 2]))
    assert select(table, "y", k=1, method=method).item(0, "feature") == "p"
    assert select(table, "y", ["q", "p"], k=1, method=method).item(0, "feature") == "q"


@pytest.mark.parametrize("method", ["MIM", "CMIM"])
def test_criteria_within_1e_12_are_equal_and_a_best_that_small_is_0(method, monkeypatch):
    table = pl.DataFrame({name: [True, False] * 3 for name in "abcdy"})
    relevance = np.array([0.5, 0.5 + 9e-13, 0.5 + 3e-12, 1e-12])
    monkeypatch.setattr(greedy, "evaluate", lambda *_: relevance)
    assert select(table, "y", k=4, method=method)["feature"].to_list() == ["c", "a", "b"]


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_or_a_pure_xor_selects_nothing(method):
    table = pl.DataFrame(
        {"c": [1] * 8, "a": [0, 0, 1, 1] * 2, "b": [0, 1] * 4, "y": [0, 1, 1, 0] * 2}
    )
    result = select(table, "y", method=method)
    assert result.is_empty()
    assert result.schema == {"feature": pl.String, "score": pl.Float64}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be a whole number"),
        ({"method": "cmim"}, "Did you mean 'CMIM'"),
        ({"positive": True}, "option of MRMR"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_options_get_our_error(wide, options, message):
    with pytest.raises(OptionError, match=message):
        select(wide, "y", **options)
