import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression, Ridge

from polars_tsp import TspWarning, signature
from polars_tsp.study.outcomes import Classes, Continuous
from tests.naive.signature import panel_scores
from tests.signature.tables import GENES, TARGETS, outcomes, planted, two_platforms

every_task = pytest.mark.parametrize("task", TARGETS)


def centred_ranks(fitted, table):
    ranks = (rankdata(table[fitted.genes].to_numpy(), axis=1) - 0.5) / len(fitted.genes)
    return ranks - [entry.centre for entry in fitted.panel]


def assert_parallel(ours, theirs):
    """Calibration scales all weights by one factor."""
    ours, theirs = (np.ravel(each) / np.linalg.norm(each) for each in (ours, theirs))
    assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_weights_are_scikit_learns_logistic_regression(n_classes):
    table = planted(n_classes, shift=0.5).filter((pl.col("class") != "c0") | (pl.col("g19") > 0))
    fitted = signature.fit(table, "class", k=4)
    ranks, sizes = centred_ranks(fitted, table), table.select(pl.len().over("class"))[:, 0]
    shares = 1 / sizes.to_numpy() / n_classes
    penalty = Classes.penalty * shares @ (ranks**2).sum(axis=1)
    theirs = LogisticRegression(C=1 / penalty, tol=1e-12).fit(ranks, table["class"], shares)
    assert_parallel(fitted.weights[:, 1:].to_numpy().T[int(n_classes == 2) :], theirs.coef_)


@pytest.mark.parametrize("n_rows", [12, 120])
def test_weights_of_an_amount_are_scikit_learns_ridge(n_rows):
    table = outcomes(n_rows=n_rows)
    fitted = signature.fit(table, **TARGETS["regression"])
    ranks = centred_ranks(fitted, table)
    theirs = Ridge(Continuous.penalty * (ranks**2).sum()).fit(ranks, table["amount"])
    assert_parallel(fitted.weights["weight"], theirs.coef_)
    assert fitted.intercepts[0] == pytest.approx(theirs.intercept_, rel=1e-5)


@every_task
def test_the_file_and_the_manuals_recipe_give_the_predictions(task, tmp_path):
    fitted = signature.fit(outcomes(), **TARGETS[task], k=6)
    fitted.save(path := tmp_path / "signature.json")
    assert signature.load(path) == fitted
    new = outcomes(n_rows=8, seed=2).select(GENES.round()).with_columns(g0=pl.Series([None, 1] * 4))
    predicted = fitted.predict(new).select(r"^probability_.*$" if fitted.classes else "prediction")
    for row, scores in zip(new.rows(named=True), predicted.rows(), strict=True):
        sample = {gene: value for gene, value in row.items() if value is not None}
        assert scores == pytest.approx(panel_scores(json.loads(path.read_text()), sample))


@every_task
def test_the_planted_pair_leads_and_predicts(task):
    fitted = signature.fit(outcomes(effect=1.5), **TARGETS[task], k=5)
    weights = fitted.weights.sort(fitted.weights.columns[-1])
    assert (weights["gene"][-1], weights["gene"][0]) == ("g0", "g1") == fitted.rules[0][:2]
    assert "g0 > g1 speaks for" in repr(fitted)
    result = fitted.validate(outcomes(effect=1.5, seed=2))
    assert next(iter(result.estimates.values())).value > 0.72
    assert result.replication["replicates"][0]


def test_probabilities_are_as_sure_as_they_are_right():
    said, came_true = [], []
    new = planted(n_rows=600, n_genes=100, shift=0.5, seed=99)
    for seed in range(10):
        fitted = signature.fit(planted(n_rows=100, n_genes=100, shift=0.5, seed=seed), "class")
        predicted = fitted.predict(new)
        said += predicted.select(pl.max_horizontal(r"^probability_.*$"))[:, 0].to_list()
        came_true += (predicted["prediction"] == new["class"]).to_list()
    assert np.mean(came_true) > 0.65
    assert np.mean(said) == pytest.approx(np.mean(came_true), abs=0.04)


def test_a_small_class_is_called_as_readily_as_a_large_one():
    def sensitivities(seed):
        table = planted(n_rows=120, n_genes=200, shift=0.6, seed=seed)
        few = table.filter((pl.col("class") == "c0") | (pl.int_range(120) < 24))
        return signature.fit(few, "class").validate(new).per_class["sensitivity"].to_list()

    new = planted(n_rows=200, n_genes=200, shift=0.6, seed=99)
    large, small = np.mean([sensitivities(seed) for seed in range(8)], axis=0)
    assert small == pytest.approx(large, abs=0.15)


def test_noise_gets_no_confidence():
    new = planted(n_rows=200, n_genes=200, shift=0, seed=99)
    tables = [planted(n_genes=200, shift=0, seed=seed) for seed in range(20)]
    results = [signature.fit(table, "class").validate(new) for table in tables]
    assert np.mean([result.log_loss for result in results]) <= 0.72
    assert np.mean([result.balanced_accuracy for result in results]) == pytest.approx(0.5, abs=0.03)


def test_amounts_and_risks_are_in_their_own_units():
    new = outcomes(n_rows=2000, seed=2)
    amounts = signature.fit(outcomes(n_rows=400), **TARGETS["regression"], k=5).predict(new)
    slope, intercept = np.polyfit(amounts["prediction"] - 50, new["amount"] - 50, 1)
    assert (slope, intercept / 10) == pytest.approx((1, 0), abs=0.2)
    risks = signature.fit(outcomes(n_rows=400), **TARGETS["survival"], k=5).predict(new)
    slope, _ = np.polyfit(risks["prediction"], new["g0"] - new["g1"], 1)
    assert 0.8 < slope < 1.6  # What the ranks miss of the true risk flattens the fitted one.


@pytest.mark.parametrize("model", ["panel", "votes"])
def test_strata_keep_the_platform_out(model):
    def accuracy(seed, **design):
        fitted = signature.fit(two_platforms(seed=seed), "class", GENES, model=model, **design)
        new = two_platforms(seed=seed).with_columns(GENES + pl.Series(random.normal(size=120)))
        by_platform = new.with_columns(fitted.predict(new)["prediction"])
        return by_platform.group_by("platform", "class").agg(pl.col("prediction").eq("c1").mean())

    random = np.random.default_rng(0)
    for design, least, most in (({}, 0.6, 1), ({"strata": "platform"}, 0, 0.25)):
        tables = [accuracy(seed, **design) for seed in range(4)]
        calls = pl.concat(tables).group_by("platform").agg(pl.col("prediction").mean())
        assert least <= np.ptp(calls["prediction"].to_numpy()) <= most


def test_covariates_choose_the_genes_and_are_not_needed_later():
    random, table = np.random.default_rng(1), outcomes(n_rows=300)
    age = random.normal(size=300)
    table = table.with_columns(
        pl.col("amount") + 40 * pl.Series(age), pl.col("g2") + 3 * pl.Series(age), age=age
    )
    plain = signature.fit(table, **TARGETS["regression"], k=1)
    adjusted = signature.fit(table, **TARGETS["regression"], k=1, covariates="age")
    assert "g2" in plain.genes
    assert adjusted.genes == ["g0", "g1"]
    assert adjusted.predict(table["g0", "g1"])["prediction"].null_count() == 0


def test_a_group_weighs_as_one_sample():
    table = planted(shift=0.7).with_columns(patient=pl.col("sample"))
    repeated = pl.concat([table, *[table[:5]] * 6])
    once, often = (signature.fit(t, "class", groups="patient", k=3) for t in (table, repeated))
    assert once.genes == often.genes
    assert_parallel(once.weights[:, -1], often.weights[:, -1])


def test_a_sample_of_an_unknown_class_is_unusual():
    def tumours(seed):
        random, labels = np.random.default_rng(seed), np.arange(160) % 4
        profiles = np.random.default_rng(0).normal(0, 1, (4, 60))
        table = pl.DataFrame(profiles[labels] + random.normal(size=(160, 60)), orient="row")
        return table.with_columns(kind=labels)

    fitted, new = signature.fit(tumours(1).filter(pl.col("kind") < 3), "kind"), tumours(2)
    unusual = fitted.predict(new)["unusual"]
    assert unusual.filter(new["kind"] == 3).mean() > 0.7
    assert unusual.filter(new["kind"] < 3).mean() < 0.1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_contributions_add_up_to_the_log_odds(n_classes):
    table = planted(n_classes, shift=1, missing=0.1)
    fitted = signature.fit(table, "class", k=3)
    explained, predicted = fitted.explain(table[:1], most=99), fitted.predict(table[:1])
    won, second = (fitted.classes.index(explained[c][0]) for c in ("prediction", "against"))
    probabilities = predicted.select(r"^probability_.*$").row(0)
    total = explained["contribution"].sum() + fitted.intercepts[won] - fitted.intercepts[second]
    assert total == pytest.approx(np.log(probabilities[won] / probabilities[second]))
    assert probabilities[second] == sorted(probabilities)[-2]
    assert explained["contribution"].abs().is_sorted(descending=True)
    assert fitted.explain(table[:3], most=2)["sample"].to_list() == [
        "s0",
        "s0",
        "s1",
        "s1",
        "s2",
        "s2",
    ]


def test_min_probability_withholds_the_call_and_keeps_the_probabilities():
    fitted, new = signature.fit(planted(shift=0.7), "class"), planted(shift=0.7, seed=2)
    every, sure = fitted.predict(new), fitted.predict(new, min_probability=0.8)
    unsure = every["probability_c1"].is_between(0.2, 0.8, "none")
    assert 0 < unsure.sum() < 60
    assert sure["prediction"].is_null().equals(unsure)
    assert set(sure["reason"].filter(unsure)) == {"probability under 0.8"}
    assert sure["probability_c1"].equals(every["probability_c1"])


def test_a_tiny_class_does_not_block_the_others():
    table = planted(3).filter((pl.col("class") != "c2") | (pl.int_range(60) < 6))
    with pytest.warns(TspWarning) as warned:
        fitted = signature.fit(table, "class")
    assert "leaves out 'c2'" in str(warned[-1].message) == fitted.notes[-1]
    assert fitted == signature.fit(table.filter(pl.col("class") != "c2"), "class")
