import datetime
import math
from decimal import Decimal

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polars_tsp import InputError, LimitError, OptionError
from polars_tsp._core import limits, parallel
from polars_tsp.pairs import transform
from tests.naive import pairs as naive

TABLE = pl.DataFrame(
    {"id": ["s1", "s2", "s3"], "a": [1, 2, 3], "b": [1.0, 3.0, 2.0], "y": [0, 1, 0], "c": [2, 2, 2]}
)
CELLS = {
    pl.Float64: st.sampled_from([0.0, -0.0, 0.1, 1.0, 2.5, math.inf, -math.inf, math.nan]),
    pl.Float32: st.sampled_from([0.1, 1.0, 2.0**24, math.nan]),
    pl.Int64: st.sampled_from([-1, 0, 1, 2, 3, 2**24 + 1]),
    pl.UInt8: st.integers(0, 3),
    pl.UInt64: st.integers(0, 3),
}


@pytest.fixture(params=["eager", "as if tall", "lazy", "in batches"], scope="module")
def run(request):
    def varied(frame, *args, **options):
        with pytest.MonkeyPatch.context() as patch:
            if request.param != "lazy":
                patch.setattr(parallel, "BLOCK_CELLS", 2)
            if request.param == "as if tall":
                return transform(frame, *args, **options)
            return transform(frame.lazy(), *args, **options).collect()

    return transform if request.param == "eager" else varied


@st.composite
def tables(draw):
    n_rows = draw(st.integers(0, 9))
    dtypes = draw(st.lists(st.sampled_from(list(CELLS)), min_size=2, max_size=6))
    return pl.DataFrame(
        pl.Series(f"g{i}", [draw(CELLS[dtype] | st.none()) for _ in range(n_rows)], dtype)
        for i, dtype in enumerate(dtypes)
    )


def as_lists(frame):
    return [(column.name, column.to_list()) for column in frame]


@given(tables())
def test_matches_naive_twin(run, table):
    result = run(table)
    assert as_lists(result) == list(naive.transform(dict(as_lists(table))).items())
    assert set(result.dtypes) == {pl.Boolean()}


def test_blocks_join_in_order(block_cells):
    table = pl.DataFrame(np.random.default_rng(0).choice([0, 1, 2, np.nan], (5, 9)))
    block_cells(8 * 35)
    assert as_lists(transform(table)) == list(naive.transform(dict(as_lists(table))).items())


def test_large_integers_and_decimals_compare_rightly(run):
    table = pl.DataFrame({"a": [2**62], "b": pl.Series([2**62 + 1], dtype=pl.UInt64)})
    assert run(table).row(0) == (False,)
    assert run(pl.DataFrame({"a": [Decimal("1.5")], "b": [2], "c": [1.5]})).row(0) == (
        (False, True, True)
    )


def test_other_columns_come_first_and_unchanged(run):
    result = run(TABLE, keep="y")
    assert result.columns == ["id", "y", "a__b", "a__c", "b__c"]
    assert result["id", "y"].equals(TABLE["id", "y"])
    assert run(TABLE, ["c", "a"], exclude="id").columns == ["b", "y", "c__a"]
    assert run(TABLE, cs.integer(), keep="y").columns == ["id", "b", "y", "a__c"]


@pytest.mark.parametrize("scale", [False, True])
def test_any_column_name_works(run, scale):
    names = ["^a.*$", "*", "", "a b", "feature 0", "passed 0"]
    plain = pl.DataFrame(np.random.default_rng(0).normal(size=(5, 6)))
    awkward = pl.DataFrame(dict(zip(names, plain, strict=True)))
    result = run(awkward, keep="*", scale=scale)
    assert result.columns[:3] == ["*", "^a.*$__", "^a.*$__a b"]
    assert result.rows() == run(plain, keep="column_1", scale=scale).rows()


def test_lazy_plan_is_native_and_reads_no_features():
    def fail(_):
        raise AssertionError

    source = TABLE.lazy().map_batches(fail)
    assert isinstance(transform(source, keep="id", scale=True), pl.LazyFrame)
    assert "python" not in transform(TABLE.lazy(), scale=True).explain().lower()


@pytest.mark.parametrize(
    "pairs",
    [[("c", "a"), ("a", "b")], pl.DataFrame({"mi": [2, 1], "a": ["c", "a"], "b": ["a", "b"]})],
)
def test_listed_pairs_replace_all_features(run, pairs):
    assert as_lists(run(TABLE, pairs=pairs)) == [
        ("id", ["s1", "s2", "s3"]),
        ("c__a", [True, True, False]),
        ("a__b", [True, False, True]),
    ]


def test_listed_pairs_with_other_options(run):
    spoilt = TABLE.with_columns(d=pl.Series(["1.5", "oops", "2.5"]))
    assert run(spoilt, pairs=[("a", "b")], keep=["a", "y"]).columns == ["id", "a", "y", "d", "a__b"]
    assert run(TABLE, ["a", "b"], pairs=[("a", "b")], sep=None).columns == ["id", "y", "c", "T1"]
    assert run(TABLE, pairs=[]).equals(TABLE[["id"]])
    scaled = run(TABLE, pairs=[("a", "b")], scale=True)
    assert scaled["a__b"].equals(run(TABLE, scale=True)["a__b"])


@pytest.mark.parametrize(
    ("names", "sep", "labels"),
    [
        (["1x", "a-b"], ">=", ["X1x..a.b"]),
        (["i", "f"], "", ["if."]),
        (["a", "b-", "b."], "", ["ab..1", "ab.", "b.b."]),
        ([".1", "é"], "_", ["X.1_é"]),
    ],
)
def test_check_names_repairs_like_r(names, sep, labels):
    table = pl.DataFrame({name: [1] for name in names})
    assert transform(table, sep=sep, check_names=True).columns == labels


def test_clashing_labels_are_refused(run):
    table = pl.DataFrame({name: [1] for name in ["a", "b__c", "a__b", "c"]})
    with pytest.raises(InputError, match=r"\('a', 'b__c'\) and \('a__b', 'c'\).*another `sep`"):
        run(table)
    with pytest.raises(InputError, match="'a__b', like a column"):
        run(TABLE.rename({"id": "a__b"}))


@pytest.mark.parametrize("lead", [["0.5"], ["NA"], [None]])
def test_a_spoilt_column_is_refused_wherever_the_cell_is(run, lead):
    cells = [*lead * 1500, "0.25", "0.75", "1..2"]
    table = pl.DataFrame({"g": cells}).with_columns(a=1, b=2)
    for options in ({}, {"pairs": [("a", "g")]}):
        with pytest.raises(InputError, match="'g' is mostly numbers"):
            run(table, **options)
    assert run(table, exclude="g").columns == ["a__b"]
    assert run(table, keep="g").columns == ["g", "a__b"]


def test_too_many_pairs_are_refused_at_once(run, golub):
    with pytest.raises(LimitError, match=r"4,652,775 pairs.*`rank`.*`sample`.*`max_pairs`"):
        run(golub)
    with pytest.raises(LimitError, match="limit of 5 "):
        run(TABLE, max_pairs=5)
    assert run(TABLE, max_pairs=6).width == run(TABLE, max_pairs=None).width == 7


def test_pairs_that_cannot_fit_in_memory_are_refused():
    with pytest.raises(LimitError, match="memory"):
        transform(pl.DataFrame(np.zeros((1, 50_000))), max_pairs=None)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"features": ["a"]}, InputError, "at least 2 feature"),
        ({"features": ["a", "day"]}, InputError, "'day' has type Date"),
        ({"keep": "Y"}, InputError, "Did you mean 'y'"),
        ({"keep": "y", "exclude": "y"}, OptionError, "both name 'y'"),
        ({"sep": 1}, OptionError, "sep must be text"),
        ({"scale": "yes"}, OptionError, "scale must be True or False"),
        ({"sample": 0}, OptionError, "at least 1"),
        ({"sample": 7}, OptionError, "more than the 6 pairs"),
        ({"sample": 1, "seed": 0.5}, OptionError, "seed must be"),
        ({"sample": 1, "pairs": []}, OptionError, "only one of them"),
        ({"pairs": ("a", "b")}, OptionError, "two column names, not 'a'"),
        ({"pairs": "a__b"}, OptionError, "two column names, not 'a__b'"),
        ({"pairs": [("a", "a")]}, OptionError, "with itself"),
        ({"pairs": [("a", "b")] * 2}, OptionError, "repeats"),
        ({"pairs": [("a", "z")]}, InputError, "no column 'z'"),
        ({"pairs": [("a", "id")]}, InputError, "'id' has type String"),
        ({"pairs": [("a", "b")], "exclude": "b"}, OptionError, "both `pairs` and `exclude`"),
        ({"pairs": pl.DataFrame({"pair": ["a__b"]})}, OptionError, "columns 'a' and 'b'"),
    ],
)
def test_bad_input_gets_our_error(run, options, error, message):
    with pytest.raises(error, match=message):
        run(TABLE.with_columns(day=datetime.date(2020, 1, 1)), **options)


def test_anything_but_a_frame_is_refused():
    with pytest.raises(InputError, match="not dict"):
        transform({"a": [1], "b": [2]})


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    "query",
    [
        lambda pairs: pairs.select("g3__g9", "id", "g0__g1"),
        lambda pairs: pairs.select("id"),
        lambda pairs: pairs.select(pl.len()),
        lambda pairs: pairs.filter("g5__g60").select("g1__g2").head(7),
        lambda pairs: pairs.head(25).filter("g5__g60").select("g1__g2"),
        lambda pairs: pairs.tail(3),
    ],
)
def test_queries_on_many_lazy_pairs(query, scale, block_cells):
    block_cells(8)
    values = np.random.default_rng(1).normal(size=(40, 70))
    table = pl.DataFrame(values, [f"g{i}" for i in range(70)]).with_row_index("id")
    eager, lazily = (transform(t, keep="id", scale=scale) for t in (table, table.lazy()))
    assert query(lazily).collect().equals(query(eager))


def test_lazy_pairs_that_do_not_fit_are_refused(monkeypatch):
    pairs = transform(pl.LazyFrame(np.zeros((8_000, 200))))
    monkeypatch.setattr(limits, "free_memory", lambda: 40_000_000)
    with pytest.raises((LimitError, pl.exceptions.ComputeError), match="Building 19,900 pairs"):
        pairs.collect()
    assert pairs.select(pl.last()).collect().height == 8_000


@pytest.mark.parametrize("kind", [pl.DataFrame, pl.LazyFrame])
def test_a_frame_has_no_layers(kind):
    with pytest.raises(OptionError, match="no layers"):
        kind({"a": [1], "b": [2]}).tsp.transform(layer="counts")
