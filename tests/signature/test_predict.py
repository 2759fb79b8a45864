import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError, TspWarning, signature
from polars_tsp.signature import Rule, Signature
from tests.signature.tables import planted

TWO = Signature("y", ("A", "B"), (Rule("p", "q", "B", 0.9), Rule("r", "s", "B", 0.8)))
THREE = Signature(
    "y",
    ("A", "B", "C"),
    (*TWO.rules, Rule("q", "r", "A", 0.7), Rule("s", "p", "C", 0.6)),
)


def samples(*rows):
    return pl.DataFrame(rows, dict.fromkeys("pqrs", pl.Float64), orient="row")


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ((2, 1, 2, 1), ("B", 2, 0.0, 1.0)),
        ((2, 1, 1, 2), ("A", 2, 0.5, 0.5)),
        ((1, 1, 0, 0), ("A", 2, 1.0, 0.0)),
        ((np.inf, 1, 1, -np.inf), ("B", 2, 0.0, 1.0)),
        ((2, 1, None, 9), ("B", 1, 0.0, 1.0)),
        ((np.nan, 1, 1, 2), ("A", 1, 1.0, 0.0)),
        ((np.nan, 1, 1, None), (None, 0, None, None)),
    ],
)
def test_two_classes(row, expected):
    assert TWO.predict(samples(row)).rows() == [expected]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ((3, 1, 2, 1), ("B", 4, 0.0, 1.0, 0.0)),
        ((2, 1, 1, 3), ("C", 4, 0.0, 0.5, 1.0)),
        ((1, 3, 2, 4), ("A", 4, 1.0, 0.0, 1.0)),
        ((1, None, 2, 4), ("C", 2, None, 0.0, 1.0)),
        ((None, None, 2, 4), (None, 1, None, 0.0, None)),
    ],
)
def test_the_highest_share_wins_and_then_the_earlier_class(row, expected):
    assert THREE.predict(samples(row)).rows() == [expected]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_increasing_functions_of_each_sample_and_column_order_change_nothing(n_classes):
    def distorted(table):
        random, values = np.random.default_rng(1), table[:, 2:].to_numpy()
        slope, shift, power = random.uniform(0.2, 3, (3, table.height, 1))
        warped = np.exp(slope * values) ** power + 100 * shift
        genes = pl.DataFrame(warped, table.columns[2:], orient="row")
        return pl.DataFrame([*table[:, :2], *genes])[:, random.permutation(table.width)]

    training, new = planted(n_classes, shift=0.5), planted(n_classes, shift=0.5, seed=2)
    fitted = signature.fit(training, "class")
    expected = fitted.predict(new)
    assert expected["prediction"].n_unique() == n_classes
    assert_frame_equal(fitted.predict(distorted(new)), expected)
    assert_frame_equal(signature.fit(distorted(training), "class").predict(new), expected)


def test_one_row_is_classified_as_among_others():
    table = planted(3)
    fitted = signature.fit(table, "class")
    alone = pl.concat(fitted.predict(row) for row in table.iter_slices(1))
    assert_frame_equal(alone, fitted.predict(table.lazy()))
    assert (alone["prediction"] == table["class"]).mean() > 0.9


@pytest.mark.parametrize(
    "labels", [(2, 10), (False, True), ("01", "1"), (0.0, 1.0), ("=é", "null")]
)
def test_labels_come_back_as_given(labels, tmp_path):
    table = planted(shift=9).with_columns(pl.Series("class", labels * 30))
    signature.fit(table, "class", k=2).save(tmp_path / "signature.json")
    predicted = signature.load(tmp_path / "signature.json").predict(table)["prediction"]
    validated = signature.cross_validate(table, "class", k=2).predictions["prediction"]
    assert predicted.equals(table["class"], check_dtypes=True)
    assert validated.equals(table["class"], check_dtypes=True)


def test_ids_are_kept_and_other_columns_ignored():
    fitted, row = signature.fit(planted(), "class"), planted()[:1]
    assert fitted.predict(row.with_columns(sample=7, note=pl.lit("x")))[:, :2].rows() == [(7, "c0")]
    for name in ("*", "", "^s.*$"):
        assert fitted.predict(row.rename({"sample": name})).columns[:2] == [name, "prediction"]
    assert fitted.predict(row, ids=["class", "g9"]).columns[:3] == ["class", "g9", "prediction"]
    clashing = fitted.predict(row.rename({"sample": "prediction"}))
    assert clashing["prediction_", "prediction"].rows() == [("s0", "c0")]


def test_any_gene_name_works():
    table = planted(shift=9).rename({"g0": "^g.*$", "g1": "*", "g2": "prediction", "g3": "a, b"})
    fitted = signature.fit(table[:, :6], "class", k=2)
    assert fitted.predict(table)["prediction"].equals(table["class"])


def test_an_absent_gene_abstains_aloud():
    with pytest.warns(TspWarning, match="lacks 1 of the signature's 4 genes.*'s'"):
        assert TWO.predict(samples((2, 1, 0, 9)).drop("s")).row(0)[:2] == ("B", 1)


def test_a_table_with_none_of_the_genes_is_explained():
    with pytest.warns(TspWarning, match="none of the signature's genes.*Did you mean 'P'"):
        assert TWO.predict(samples((2, 1, 2, 1)).rename(str.upper)).row(0)[:2] == (None, 0)


@pytest.mark.parametrize("dtype", [pl.String, pl.Null])
def test_an_empty_gene_abstains_whatever_its_type(dtype):
    table = samples((2, 1, 0, 9)).with_columns(s=pl.lit(None, dtype))
    assert TWO.predict(table).row(0)[:2] == ("B", 1)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "x"], "row 3 holds 'x'"),
        (["1", "2", "3"], "stored as text"),
        (["low", None, "high"], "holds 'low'"),
        (["NA", "NA", "NA"], "holds 'NA'"),
        ([True, False, True], "has type Boolean"),
    ],
)
def test_a_gene_that_is_not_numbers_is_an_error(cells, message):
    with pytest.raises(InputError, match=f"'s' .*{message}"):
        TWO.predict(samples(*[(2, 1, 2, 1)] * 3).with_columns(s=pl.Series(cells)))


def test_three_classes_in_words():
    assert THREE.in_words()[2] == "If q > r, vote for A; otherwise against it."
    assert repr(THREE).endswith("A tie goes to the earliest of A, B, C.")


def test_a_class_that_was_voted_against_does_not_win_for_want_of_a_rival():
    rules = tuple(Rule(gene, "base", gene.upper(), 1.0) for gene in "abc")
    new = pl.DataFrame({"base": 5, "a": [1, 1, 1], "b": [1, 9, 1], "c": [None, None, 1]})
    predicted = Signature("y", ("A", "B", "C"), rules).predict(new)
    assert predicted["prediction"].to_list() == [None, "B", "A"]
