import polars as pl
import pytest

from polars_tsp import InputError, TspWarning
from polars_tsp.study.outcomes.reading import target_of


@pytest.mark.parametrize(
    ("column", "classes", "codes"),
    [
        (pl.Series(["b", "a"] * 3), ("a", "b"), [1, 0]),
        (pl.Series(["b", "a"] * 3, dtype=pl.Categorical), ("a", "b"), [1, 0]),
        (pl.Series(["b", "B"] * 3, dtype=pl.Enum(["b", "z", "B"])), ("b", "z", "B"), [0, 2]),
        (pl.Series([True, False] * 3), ("false", "true"), [1, 0]),
        (pl.Series([10, 9] * 3), ("9", "10"), [1, 0]),
        (pl.Series([-0.0, 2.0, 0.0] * 3), ("0", "2"), [0, 1]),
    ],
)
def test_classes_and_their_order(column, classes, codes):
    target = target_of(column)
    assert (target.task, target.classes) == ("classification", classes)
    assert target.values[:2].tolist() == codes


def test_fractions_mean_regression_and_many_whole_numbers_ask():
    assert target_of(pl.Series([0.5, 1.0] * 3)).task == "regression"
    assert len(target_of(pl.Series(list(range(10)) * 3)).classes) == 10
    many = pl.Series(list(range(11)) * 3)
    with pytest.raises(InputError, match='task="classification" or task="regression"'):
        target_of(many)
    assert target_of(many, "regression").values.tolist() == many.to_list()
    assert len(target_of(many, "classification").classes) == 11


@pytest.mark.parametrize(
    "column", [[*"aaabbb", " "], [*"aaabbb", None], [0.5] * 5 + [2.0, float("nan")]]
)
def test_blank_targets_are_missing(column):
    with pytest.warns(TspWarning, match="1 of 7 rows"):
        assert target_of(pl.Series(column)).present.tolist() == [True] * 6 + [False]


def test_a_tiny_class_gets_a_warning():
    with pytest.warns(TspWarning, match="under 3 rows.*'b'"):
        target_of(pl.Series([*"aaabb"]))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["AML", "aml ", "ALL"], "'AML' and 'aml '"),
        ([None, None], "empty in every row"),
        ([0.5, 0.5], "only one value"),
        ([0.5, float("inf")], "infinite in row 2"),
        ([f"s{i}" for i in range(12)], "like an identifier"),
        ([f"{i}.5" for i in range(12)] + ["high"], "row 13 holds 'high'"),
        ([[1], [2]], "has type List"),
    ],
)
def test_unusable_targets_are_named(values, message):
    with pytest.raises(InputError, match=message):
        target_of(pl.Series("y", values))
