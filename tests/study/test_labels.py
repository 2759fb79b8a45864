import polars as pl
import pytest

from polars_tsp import InputError, TspWarning
from polars_tsp.study.outcomes.reading import target_of


@pytest.mark.parametrize(
    "labels",
    [
        ["AML", "AML."],
        ["AML", "'aml';"],
        ["AML", "\uff21\uff2d\uff2c"],
        ["AML", "AML\u200b"],
        ["AML", "AML\u3002"],
        ["ER-", "ER−"],
    ],
)
def test_one_label_typed_two_ways_is_refused(labels):
    with pytest.raises(InputError, match="differ only"):
        target_of(pl.Series("y", [*labels, "ALL"] * 3))


@pytest.mark.parametrize(
    "labels",
    [["ER", "ER+", "ER-"], ["1", "-1", ".1"], ["<5", ">5"], ["*", "**"], ["1.5", "15"], ["+", "-"]],
)
def test_signs_tell_labels_apart(labels):
    assert target_of(pl.Series("y", labels * 3)).classes == tuple(sorted(labels))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_the_text_na_is_missing(dtype):
    with pytest.warns(TspWarning, match="6 of 12 rows"):
        assert target_of(pl.Series("y", ["a", "b", "NA", "#N/A"] * 3, dtype)).classes == ("a", "b")


def test_an_enum_can_declare_it():
    assert target_of(pl.Series("y", ["EU", "NA"] * 3, pl.Enum(["EU", "NA"]))).present.all()
