import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal

from benchmarks.tables import bcr_abl
from polars_tsp import InputError, LimitError, OptionError, TspWarning
from tests.tables import as_frame, random_values


@pytest.fixture
def table():
    return as_frame(random_values(1, 24, 6), ["a"] * 12 + ["b"] * 12)


def test_known_answer_on_golub(golub):
    ranked = golub.tsp.rank("class", k=80)
    assert ranked.columns == ["pair", "a", "b", "mi", "margin"]
    assert ranked["mi"][0] == pytest.approx(0.601679754913, abs=1e-11)
    assert (ranked["mi"] == ranked["mi"][0]).sum() == 71
    assert ranked.select("a", "b", pl.col("margin").round(4)).rows()[:3] == [
        ("J04615_at", "M27891_at", 3686.4865),
        ("L47738_at", "M27891_at", 3579.6448),
        ("J04615_at", "X95735_at", 3093.6801),
    ]


def test_known_answer_on_the_bcr_abl_task():
    best = bcr_abl().tsp.rank("class", k=1).row(0)
    assert best[1:4] == ("35753_at", "39730_at", pytest.approx(0.424432494471, abs=1e-11))


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("target", [list("abc") * 10, np.linspace(0.5, 9, 30) ** 2])
def test_rank_is_mim_of_the_transform(scale, target):
    table = as_frame(random_values(2, 30, 9, levels=7, missing=0.1), target)
    built = table.tsp.transform(keep="y", scale=scale).mi.select("y", k=15)
    ranked = table.tsp.rank("y", k=15, tie_break="order", scale=scale, bins="praznik")
    assert ranked["pair"].to_list() == built["feature"].to_list()
    assert ranked["mi"].to_list() == built["score"].to_list()


def test_pairs_without_information_are_not_returned():
    table = pl.DataFrame({"a": [1, 3] * 4, "b": [2] * 8, "y": list("xxxxyyyy")})
    assert table.tsp.rank("y").shape == (0, 5)


def test_both_orders_turns_a_pair_whose_ties_hide_it():
    table = pl.DataFrame({"a": [0, 0, 0, 4, 6, 5], "b": [0] * 6, "y": list("xxxyyy")})
    assert table.tsp.rank("y").is_empty()
    assert table.tsp.rank("y", both_orders=True).row(0)[:3] == ("b__a", "b", "a")


@pytest.mark.parametrize("dtype", [pl.UInt32, pl.Float64])
def test_a_row_number_is_no_feature_unless_named(table, dtype):
    numbered = table.with_columns(row=(pl.int_range(24) * 2).cast(dtype), level=pl.lit(23.0))
    assert "row" not in numbered.tsp.rank("y", cs.numeric(), k=99)["a"]
    assert numbered.tsp.rank("y", ["row", "level"])["pair"].to_list() == ["row__level"]


def test_rows_without_a_target_are_dropped_with_a_warning(table):
    holed = table.with_columns(y=table["y"].scatter([0, 20], None))
    with pytest.warns(TspWarning, match="2 of 24 rows") as caught:
        ranked = holed.tsp.rank("y")
    assert caught[0].filename == __file__
    assert_frame_equal(ranked, holed.drop_nulls().tsp.rank("y"))


def test_any_column_name_and_number_type_works(table):
    names = dict(zip(table.columns, ["^g.*$", "*", "a", "pair", "", "mi", "b"], strict=True))
    whole = table.with_columns((cs.numeric() * 20).round())
    types = [pl.Int8, pl.Float32, pl.Int64, pl.Decimal(9, 2), pl.Int16, pl.Float64, pl.Categorical]
    odd = pl.DataFrame({names[s.name]: s.cast(t) for s, t in zip(whole, types, strict=True)})
    expected = whole.tsp.rank("y").select(pl.col("a", "b").replace(names), "mi")
    assert_frame_equal(odd.lazy().tsp.rank("b").select("a", "b", "mi"), expected)


def test_two_pairs_with_one_label_are_an_error(table):
    clashing = table.rename({"g0": "p", "g1": "q__r", "g2": "p__q", "g3": "r"})
    with pytest.raises(InputError, match=r"'p__q__r'.*another `sep`"):
        clashing.tsp.rank("y")
    assert "p/q__r" in clashing.tsp.rank("y", sep="/")["pair"]


@pytest.mark.parametrize("call", ["rank", "screen"])
@pytest.mark.parametrize(
    ("spoil", "options", "error", "message"),
    [
        (lambda t: t.rename({"y": "Y"}), {}, InputError, "no column 'y'.*Did you mean 'Y'"),
        (lambda t: t.select("g0", "y"), {}, InputError, "at least 2 feature columns.*'g0'"),
        (lambda t: t.head(12), {}, InputError, "only one class, 'a'"),
        (lambda t: t.clear(), {}, InputError, "no rows"),
        (
            lambda t: t.with_columns(t["g3"].cast(pl.String).scatter(4, "n.d.")),
            {},
            InputError,
            "'g3' is mostly numbers, but row 5 holds 'n.d.'.*`exclude`",
        ),
        (lambda t: t, {"k": 0}, OptionError, "k must be a whole number of at least 1, not 0"),
        (lambda t: t, {"k": 2.5}, OptionError, "not 2.5"),
        (lambda t: t, {"k": 10**7}, LimitError, "past the limit of 1,000,000"),
        (lambda t: t, {"tie_break": "margins"}, OptionError, "Did you mean 'margin'"),
        (lambda t: t, {"disjoint": "no"}, OptionError, "disjoint must be True or False"),
        (lambda t: t, {"threads": 0}, OptionError, "threads must be"),
        (lambda t: t, {"exclude": "g9"}, InputError, r"no column 'g9' \(given as exclude\)"),
        (lambda t: t, {"features": ["g0", "y"]}, OptionError, "'y' has another role"),
    ],
)
def test_bad_input_gets_one_clear_error(table, call, spoil, options, error, message):
    with pytest.raises(error, match=message):
        getattr(spoil(table).tsp, call)("y", **options)
