import statistics
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from polars_tsp import InputError, LimitError, OptionError, TspWarning, signature
from tests.naive import search
from tests.signature.tables import labelled, planted, unequal_depth

switchbox = partial(signature.fit, model="votes", ties="switchbox")
every_model = pytest.mark.parametrize("model", ["panel", "votes"])


def assert_rules(rules, expected):
    assert [(r.a, r.b) for r in rules] == [(f"g{a}", f"g{b}") for a, b, _ in expected]
    assert [r.score for r in rules] == pytest.approx([score for *_, score in expected], abs=1e-14)


@given(
    seed=st.integers(0, 10**6),
    n_rows=st.integers(9, 24),
    n_genes=st.sampled_from([2, 3, 7, 20, 70]),
    levels=st.sampled_from([3, 1000]),
    missing=st.sampled_from([0, 0.3]),
    k=st.integers(1, 12),
    disjoint=st.booleans(),
)
def test_rules_are_the_naive_twins(seed, n_rows, n_genes, levels, missing, k, disjoint):
    random = np.random.default_rng(seed)
    values = random.integers(1, levels + 1, (n_rows, n_genes)).astype(float)
    values[2:][random.random((n_rows - 2, n_genes)) < missing] = np.nan
    values[1, values[0] == values[1]] += 1  # No column is constant.
    labels = random.permutation(np.arange(n_rows) < random.integers(3, n_rows - 2)).astype(int)
    assume(expected := search.best_votes(values.tolist(), labels.tolist(), k, disjoint))
    table = labelled(values, labels)
    for pairs in (None, list(combinations(table.columns[2:], 2))):
        fitted = switchbox(table, "class", k=k, disjoint=disjoint, pairs=pairs)
        assert_rules(fitted.rules, expected)


def test_each_of_three_classes_has_its_rules_against_the_rest():
    table = planted(3)
    fitted = switchbox(table, "class", k=3)
    for label in fitted.classes:
        expected = search.best_votes(table[:, 2:].rows(), (table["class"] == label).to_list(), 3)
        assert_rules([rule for rule in fitted.rules if rule.favours == label], expected)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sizes", [range(2, 11), [8, 3]])
@pytest.mark.parametrize("ties", ["abstain", "switchbox"])
def test_k_best_separates_the_votes_that_predict(seed, sizes, ties):
    fit = partial(signature.fit, model="votes", ties=ties)
    table = planted(n_genes=30, shift=0.4, missing=0.1, seed=seed)
    table = table.with_columns(pl.selectors.float().round())

    def separation(k):
        predicted = fit(table, "class", k=k).predict(table)
        leads = ((predicted["share_c1"] - 0.5) * predicted["n_voted"]).fill_null(0).to_list()
        first, second = leads[::2], leads[1::2]
        spread = (statistics.variance(first) + statistics.variance(second)) ** 0.5
        return abs(statistics.mean(first) - statistics.mean(second)) / spread

    best = max(sizes, key=separation)
    assert len(fit(table, "class", k=sizes).rules) == best


@pytest.mark.parametrize(("n_genes", "k", "n_rules"), [(6, 5, 3), (3, None, 1), (4, [7, 9], 2)])
def test_few_features_give_fewer_rules(n_genes, k, n_rules):
    assert len(switchbox(planted()[:, : 2 + n_genes], "class", k=k).rules) == n_rules


@every_model
def test_allowed_pairs_count_once_either_way_round(model):
    allowed = [("g0", "g1"), ("g1", "g0"), ("g2", "g3")]
    for pairs in (allowed, pl.DataFrame(allowed, ["a", "b"], orient="row")):
        fitted = signature.fit(planted(), "class", model=model, pairs=pairs, disjoint=False)
        assert sorted(rule[:3] for rule in fitted.rules) == [("g1", "g0", "c1"), ("g2", "g3", "c1")]


def test_an_allowed_pair_of_a_constant_gene_is_skipped_aloud():
    with pytest.warns(TspWarning, match=r"Skipped 1 .* 'g3 \(constant\)'"):
        fitted = signature.fit(
            planted().with_columns(g3=1.0), "class", pairs=[("g0", "g1"), ("g2", "g3")]
        )
    assert fitted.genes == ["g1", "g0"]


def test_features_and_classes_follow_screens_rules():
    table = (
        planted().sort("class").with_row_index("number").with_columns(flat=0.0, age=pl.col("g0"))
    )
    table = table.cast({"class": pl.Enum(["c1", "unused", "c0"])})
    fitted = signature.fit(table, "class", exclude="age")
    assert fitted.classes == ("c1", "c0")
    assert fitted.ids == ("number", "sample")
    assert set(fitted.left_out) == {"number", "sample", "flat", "age"}


def test_rows_without_a_class_are_left_out():
    table = planted().drop("sample")
    with pytest.warns(TspWarning, match="Left out 1 of 61"):
        fitted = signature.fit(pl.concat([table[:1].drop("class"), table], how="diagonal"), "class")
    assert fitted == signature.fit(table, "class")


@every_model
def test_depth_does_not_pass_for_biology(model):
    table, fit = unequal_depth(), partial(signature.fit, model=model)
    with pytest.raises(InputError, match="depth"):
        fit(table, "class", depth="check")
    thinned = fit(table, "class", depth="thin")
    assert fit(table, "class", depth="thin", seed=thinned.training["seed"]) == thinned
    kept, evened = (
        signature.cross_validate(table, "class", model=model, depth=depth, seed=1, repeats=3)
        for depth in ("keep", "thin")
    )
    assert evened.auc < 0.65 < kept.auc


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"k": 0}, OptionError, "k must be a whole number"),
        ({"k": "best"}, OptionError, "not 'best'"),
        ({"k": [2, 2.5]}, OptionError, "not 2.5"),
        ({"k": range(5, 2)}, OptionError, "is empty"),
        ({"k": range(1, 10**12)}, LimitError, "past the limit"),
        ({"disjoint": "no"}, OptionError, "True or False"),
        ({"pairs": []}, OptionError, "no pair of two features"),
        ({"pairs": [("g0", "G1")]}, InputError, "Did you mean 'g1'"),
        ({"pairs": [("g0", "g1")], "exclude": "g0"}, OptionError, r"g0 \(excluded\)"),
        ({"target": "g0", "model": "votes"}, InputError, "Votes predict classes"),
        ({"ties": "switchbox"}, OptionError, 'Add model="votes"'),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        signature.fit(planted(), **{"target": "class"} | options)


@every_model
def test_a_table_without_any_rule_is_refused(model):
    table = planted()[:, :4].with_columns(pl.col("g0") + 100)
    with pytest.raises(InputError, match="no rule to learn"):
        signature.fit(table, "class", model=model)
