"""The weighted sum of 0/1 pairs, and choosing a signature's size."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge

from polars_tsp import signature
from tests.signature.tables import GENES, TARGETS, labelled, outcomes, planted


def indicators(fitted, table):
    return table.select(
        (pl.col(a) > pl.col(b)).cast(float).alias(f"{a} {b}") for a, b, *_ in fitted.weighted_pairs
    ).to_numpy()


@pytest.mark.parametrize("task", TARGETS)
def test_it_predicts_each_outcome_from_disjoint_pairs(task):
    fitted = signature.fit(outcomes(n_rows=200), **TARGETS[task], model="pairs", k=6)
    assert (fitted.weights.height, len(fitted.genes)) == (6, 12)
    assert set(fitted.genes[:2]) == {"g0", "g1"}
    result = fitted.validate(outcomes(n_rows=200, seed=2))
    assert next(iter(result.estimates.values())).low > result.chance


def test_the_weights_are_a_ridge_regressions_times_one_factor():
    table = outcomes()
    fitted = signature.fit(table, **TARGETS["regression"], model="pairs", k=6)
    x = indicators(fitted, table)
    slopes = Ridge(alpha=0.1 * len(x) * x.var(axis=0).sum()).fit(x, table["amount"]).coef_
    factors = fitted.weights["weight"].to_numpy() / slopes
    np.testing.assert_allclose(factors, factors[0], rtol=1e-4)


def test_the_printed_formula_is_the_prediction():
    fitted = signature.fit(outcomes(), **TARGETS["survival"], model="pairs", k=3)
    new = outcomes(n_rows=15, seed=2).with_columns(GENES.round())
    _, *rules, start, _ = repr(fitted).splitlines()
    weights = [float(rule.split("add ")[1].rstrip(".")) for rule in rules]
    sums = float(start.split()[4].rstrip(",")) + indicators(fitted, new) @ weights
    np.testing.assert_allclose(fitted.predict(new)["prediction"], sums, atol=2e-3)


@pytest.mark.parametrize("on", [0, 1])
def test_a_gene_that_is_zero_until_it_turns_on(on):
    random, labels = np.random.default_rng(1), np.arange(60) % 2
    values = np.column_stack([5.0 * (labels == on), np.eye(60)[0], random.uniform(8, 9, (60, 2))])
    table = labelled(values, labels)
    fitted = signature.fit(table, "class", model="pairs", pairs=[("g0", "g1"), ("g2", "g3")])
    assert fitted.weights["rule"][0] == "g0 > g1"
    assert fitted.predict(table)["prediction"].equals(table["class"])


def test_a_sample_without_a_whole_pair_gets_no_prediction():
    fitted = signature.fit(planted(), "class", model="pairs", k=2)
    new = planted()[0].with_columns(**dict.fromkeys(fitted.genes[::2], np.nan))
    assert fitted.predict(new)["prediction", "reason"].row(0) == (None, "no pair has both values")


@pytest.mark.parametrize("model", ["panel", "pairs", "votes"])
def test_one_pair_is_chosen_where_one_tells_all(model):
    fitted = signature.fit(planted(), "class", model=model, k="auto")
    assert len(fitted.genes) == 2
    assert fitted.by_size.filter("chosen")["k"].to_list() == [1]
    assert fitted.by_size["n_genes"].max() <= 20


@pytest.mark.parametrize("model", ["panel", "pairs"])
@pytest.mark.parametrize("k", ["auto", [1, 8, 20]])
def test_the_smallest_size_that_does_about_as_well_is_chosen(model, k):
    values = np.random.default_rng(1).standard_normal((400, 60))
    table = labelled(values, np.zeros(400)).with_columns(amount=values[:, :24] @ ([1, -1] * 12))
    fitted = signature.fit(table, "amount", GENES, model=model, k=k)
    sizes = fitted.by_size
    best = sizes.row(sizes["value"].arg_max(), named=True)
    least = max(best["value"] - best["se"], 0.9 * sizes["value"][-1])
    chosen = sizes.filter(pl.col("value") >= least)["k"].min()
    assert len(fitted.rules) == chosen >= 7
    assert fitted.weights.equals(
        signature.fit(table, "amount", GENES, model=model, k=chosen).weights
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_signal_is_not_given_away_for_a_smaller_size(seed):
    random = np.random.default_rng(seed)
    risks = random.standard_normal(150)
    values = random.standard_normal((150, 80)) + 0.25 * np.outer(risks, [1, -1] * 40)
    table = labelled(values, np.zeros(150)).with_columns(
        days=random.exponential(np.exp(-0.6 * risks)), died=random.random(150) < 0.6
    )
    sizes = signature.fit(table, "days", GENES, event="died", k="auto").by_size
    assert sizes.filter("chosen")["value"].item() - 0.5 >= 0.9 * (sizes["value"][-1] - 0.5)


def test_the_choice_of_size_does_not_flatter_a_cross_validation():
    noise = [planted(shift=0, seed=seed) for seed in range(4)]
    found = [signature.cross_validate(each, "class", k="auto", folds=3, seed=1) for each in noise]
    assert np.mean([each.balanced_accuracy for each in found]) < 0.58
