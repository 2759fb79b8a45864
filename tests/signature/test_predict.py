import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from polars_tsp import InputError, OptionError, TspWarning, signature
from polars_tsp.signature import Rule
from polars_tsp.signature.models.votes import VoteSignature
from tests.signature.tables import GENES, planted

RULES = (Rule("p", "q", "B", 0.9), Rule("r", "s", "B", 0.8))
TWO = VoteSignature(target="y", classes=("A", "B"), rules=RULES)
THREE = replace(
    TWO, classes=("A", "B", "C"), rules=(*RULES, Rule("q", "r", "A", 0.5), Rule("s", "p", "C", 0.6))
)
every_model = pytest.mark.parametrize("model", ["panel", "votes"])


def samples(*rows):
    return pl.DataFrame(rows, dict.fromkeys("pqrs", pl.Float64), orient="row")


def calls(fitted, row):
    """By default, and with switchBox's ties."""
    both = fitted, replace(fitted, ties="switchbox")
    return [each.predict(samples(row)).drop("n_genes", "unusual", "reason").row(0) for each in both]


@pytest.mark.parametrize(
    ("row", "expected", "switchbox"),
    [
        ((2, 1, 2, 1), ("B", 2, 0.0, 1.0), None),
        ((2, 1, 1, 2), ("B", 2, 0.5, 0.5), ("A", 2, 0.5, 0.5)),
        ((1, 2, 2, 1), ("A", 2, 0.5, 0.5), None),
        ((1, 1, 2, 0), ("B", 1, 0.0, 1.0), ("A", 2, 0.5, 0.5)),
        ((1, 1, 0, 0), (None, 0, None, None), ("A", 2, 1.0, 0.0)),
        ((np.inf, 1, 1, -np.inf), ("B", 2, 0.0, 1.0), None),
        ((2, 1, None, 9), ("B", 1, 0.0, 1.0), None),
        ((np.nan, 1, 1, 2), ("A", 1, 1.0, 0.0), None),
        ((np.nan, 1, 2, None), (None, 0, None, None), None),
    ],
)
def test_two_classes(row, expected, switchbox):
    assert calls(TWO, row) == [expected, switchbox or expected]


@pytest.mark.parametrize(
    ("row", "expected", "switchbox"),
    [
        ((3, 1, 2, 1), ("B", 4, 0.0, 1.0, 0.0), None),
        ((2, 1, 2, 3), ("C", 4, 0.0, 0.5, 1.0), None),
        ((1, 3, 2, 4), ("C", 4, 1.0, 0.0, 1.0), ("A", 4, 1.0, 0.0, 1.0)),
        ((1, None, 2, 4), ("C", 2, None, 0.0, 1.0), None),
        ((None, None, 2, 4), (None, 1, None, 0.0, None), None),
    ],
)
def test_the_highest_share_wins(row, expected, switchbox):
    assert calls(THREE, row) == [expected, switchbox or expected]


def test_a_tie_of_votes_and_scores_is_no_call():
    even = replace(TWO, rules=tuple(rule._replace(score=1.0) for rule in RULES))
    row = even.predict(samples((2, 1, 1, 2)))["prediction", "reason"].row(0)
    assert row == (None, "no class won the vote")


@pytest.mark.parametrize(
    "options", [{}, {"model": "votes"}, {"model": "votes", "ties": "switchbox"}]
)
def test_there_is_no_call_without_evidence(options):
    fitted, row = signature.fit(planted(), "class", k=5, **options), planted()[:1]
    cases = [
        row.with_columns(GENES * 0),
        *(row.with_columns(pl.col(fitted.genes[n:]) * np.nan) for n in (0, 4, 5)),
    ]
    predicted = fitted.predict(pl.concat(cases))
    assert predicted["prediction", "n_genes", "reason"].rows() == [
        (None, 10, "all genes equal"),
        (None, 0, "under half of the genes"),
        (None, 4, "under half of the genes"),
        ("c0", 5, None),
    ]
    assert predicted[:3].select(r"^.*_c[01]$", "unusual").null_count().row(0) == (3, 3, 3)
    assert fitted.explain(pl.concat(cases), 1).height == 1


def test_votes_have_no_probability_to_ask_for():
    with pytest.raises(OptionError, match="no probabilities"):
        TWO.predict(samples((2, 1, 2, 1)), min_probability=0.9)


def test_votes_are_explained_by_their_rules():
    assert TWO.explain(samples((2, 1, 1, 2))).rows() == [
        ("B", "A", "p > q", 1),
        ("B", "A", "r > s", -1),
    ]


def test_genes_that_are_spelt_otherwise_are_matched_aloud():
    with pytest.warns(TspWarning, match="'p' with 'P'"):
        assert TWO.predict(samples((2, 1, 2, 1)).rename(str.upper))["prediction"][0] == "B"


def test_predicting_needs_no_kernel_and_no_scipy(tmp_path):
    signature.fit(planted(), "class").save(path := tmp_path / "signature.json")
    program = (
        "import sys, polars, polars_tsp.signature as s; fitted = s.load(sys.argv[1]);"
        "row = polars.DataFrame({gene: at for at, gene in enumerate(fitted.genes)});"
        "print(fitted.predict(row)['n_genes'][0], 'numba' in sys.modules, 'scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, path]).split() == [
        b"20",
        b"False",
        b"False",
    ]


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


@every_model
def test_any_gene_name_works(model):
    table = planted(shift=9).rename({"g0": "^g.*$", "g1": "*", "g2": "prediction", "g3": "a, b"})
    fitted = signature.fit(table[:, :6], "class", model=model, k=2)
    assert fitted.predict(table)["prediction"].equals(table["class"])


def test_an_absent_gene_abstains_aloud():
    with pytest.warns(TspWarning, match="lacks 1 of the signature's 4 genes.*'s'"):
        assert TWO.predict(samples((2, 1, 0, 9)).drop("s")).row(0)[:2] == ("B", 1)


def test_a_table_with_none_of_the_genes_is_refused():
    with pytest.raises(InputError, match="none of the signature's genes, such as 'p', 'q'"):
        TWO.predict(pl.DataFrame({"TP53": [1], "MYC": [2]}))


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
    assert THREE.in_words()[2] == "If q > r, vote for A; if less, against it."
    assert repr(replace(THREE, ties="switchbox")).endswith("A tie goes to the earliest of A, B, C.")


def test_a_class_that_was_voted_against_does_not_win_for_want_of_a_rival():
    rules = tuple(Rule(gene, "base", gene.upper(), 1.0) for gene in "abc")
    new = pl.DataFrame({"base": 5, "a": [1, 1, 1], "b": [1, 9, 1], "c": [None, None, 1]})
    predicted = replace(THREE, rules=rules).predict(new)
    assert predicted["prediction"].to_list() == [None, "B", None]
