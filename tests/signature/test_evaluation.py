"""What keeps a validation from flattering, and the figures beyond the main one."""

import itertools
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

from benchmarks import coverage
from polars_tsp import InputError, OptionError, TspWarning, signature
from polars_tsp.signature import Validation, cross_validate, from_pairs
from tests.signature.tables import TARGETS, outcomes, planted

PAIRS = [("g0", "g1"), ("g2", "g3"), ("g4", "g5")]
VOTES = from_pairs(PAIRS, classes=["c0", "c1"])
RANKING = {"classification": "auc", "regression": "correlation", "survival": "concordance"}


def cohorts(count=3, size=50, **options):
    """With an `age` that says nothing, and a `proxy` that all but is g0 − g1."""
    table = outcomes(n_rows=count * size, **options)
    noise = np.random.default_rng(5).normal(size=(2, table.height))
    return table.with_columns(
        pl.Series("class", np.where(table["amount"] > 50, "c1", "c0")),
        cohort=pl.format("site {}", pl.int_range(pl.len()) // size),
        age=60 + 9 * noise[0],
        proxy=pl.col("g0") - pl.col("g1") + 0.05 * noise[1],
    )


@pytest.fixture(scope="module", params=TARGETS)
def fitted(request):
    return signature.fit(cohorts(seed=9), **TARGETS[request.param], k=3)


@pytest.mark.parametrize("design", ["4 sites", "age", "measured twice", "one in a class"])
def test_intervals_of_noise_cover_chance(design):
    covered = [coverage.covers_chance(k, design, n) for k in coverage.OUTCOMES for n in range(5)]
    assert sum(covered) >= 17


def test_a_signature_that_reads_off_age_does_not_add_to_it():
    added = [coverage.adds_falsely(kind, "age", n) for kind in coverage.OUTCOMES for n in range(5)]
    assert sum(added) <= 3


def test_the_auc_counts_only_pairs_of_one_stratum():
    table = planted(shift=0.4).with_columns(site=pl.int_range(60) // 7 % 3)
    result, wins, total = VOTES.validate(table, strata="site"), 0, 0
    for _, own in result.predictions.group_by("site"):
        worth = stats.hmean(own["class"].unique_counts())
        wins += worth * metrics.roc_auc_score(own["class"], own["share_c1"])
        total += worth
    assert result.auc == pytest.approx(wins / total)


def test_a_missing_prediction_ties_with_every_score():
    table = planted(shift=9).with_columns(pl.when(pl.int_range(60) >= 6).then("g0"))
    result = from_pairs(PAIRS[:1], classes=["c1", "c0"]).validate(table)
    assert result.auc == pytest.approx(0.5 + 0.9**2 / 2)


def test_a_class_of_one_sample_earns_no_auc():
    table = planted(shift=0).with_columns(pl.Series("class", ["a"] * 59 + ["b"]))
    with pytest.warns(TspWarning, match="tell little"):
        assert cross_validate(table, "class", seed=1).auc == pytest.approx(0.5)


def test_without_a_prediction_there_is_no_figure(fitted, tmp_path):
    result = fitted.validate(cohorts().with_columns(pl.lit(1.0).alias(g) for g in fitted.genes))
    assert (result.estimates, result.auc, result.beats_chance) == ({}, None, False)
    assert result.finding.startswith("The signature made no prediction")
    result.write_report(tmp_path / "page.html")
    assert "<img" not in (tmp_path / "page.html").read_text("utf-8")


def test_each_stratum_is_judged_as_if_it_stood_alone(fitted):
    table = cohorts()
    rows = fitted.validate(table, strata="cohort").by_stratum
    assert rows.columns == ["stratum", "n", "metric", "value", "low", "high"]
    assert rows["stratum", "n"].rows() == [(f"site {at}", 50) for at in range(3)]
    for name, _, metric, *figure in rows.rows():
        assert figure == pytest.approx(fitted.validate(table.filter(cohort=name)).estimates[metric])


def test_cohorts_are_left_out_one_at_a_time():
    table, options = cohorts(7, 30), TARGETS["survival"] | {"strata": "cohort", "k": 3}
    result = cross_validate(table, **options, seed=1)
    assert result.options["folds"] == result.by_stratum.height == 7
    others = signature.fit(table[30:], **options).validate(table[:30])
    assert result.by_stratum.row(0)[3:] == pytest.approx(others.estimates["concordance"])
    assert cross_validate(table, **options, folds=3).options["folds"] == 3


def test_it_adds_to_age_and_not_to_its_own_proxy(fitted):
    table, metric = cohorts(), RANKING[fitted.task]
    alone = fitted.validate(table).estimates[metric]
    by_age, by_proxy = (fitted.validate(table, covariates=name) for name in ("age", "proxy"))
    for result in (by_age, by_proxy):
        assert result.comparison["model"].to_list() == ["signature", "covariates", "both"]
        assert result.comparison.row(0)[1:5] == pytest.approx((metric, *alone))
    assert by_age.comparison["p_value"][2] < 1e-6
    assert by_proxy.comparison["p_value"][2] > 0.05
    assert (by_age.beats_chance, by_proxy.beats_chance) == (True, False)
    assert "It adds to age" in repr(by_age)
    assert "It is not shown to add to proxy" in repr(by_proxy)


def test_a_signature_that_points_the_wrong_way_adds_nothing():
    result = from_pairs([("g1", "g0")], "amount").validate(cohorts(), covariates="age")
    assert result.comparison["p_value"][2] < 1e-6
    assert "is not shown to add" in repr(result)


def test_useless_covariates_are_corrected_for_their_optimism():
    names = [f"g{at}" for at in range(10, 20)]
    risk = from_pairs(PAIRS, "days", event="died")
    tables = [outcomes(n_rows=200, effect=0, seed=seed) for seed in range(3)]
    values = [risk.validate(table, covariates=names).comparison["value"][2] for table in tables]
    assert np.mean(values) < 0.56  # Uncorrected, they reach 0.59.


def test_a_cohort_without_a_covariate_is_evaluated_without_it(fitted):
    table = cohorts()
    for lacking in (table.drop("age"), table.with_columns(age=None)):
        with pytest.warns(TspWarning, match="no value of 'age'"):
            assert fitted.validate(lacking, covariates="age").estimates == (
                fitted.validate(table).estimates
            )
    partly = table.with_columns(pl.when(pl.col("cohort") != "site 1").then("age"))
    with pytest.warns(TspWarning, match="'site 1' had no value of 'age'"):
        rows = fitted.validate(partly, strata="cohort", covariates="age").by_stratum
    assert rows.row(1) == pytest.approx(fitted.validate(table, strata="cohort").by_stratum.row(1))
    with pytest.raises((InputError, OptionError), match="Did you mean 'Age'"):
        fitted.validate(table.rename({"age": "Age"}), covariates="age")


def test_training_samples_and_their_copies_are_left_out():
    training, new = (planted(n_genes=80, shift=0, seed=seed) for seed in (1, 2))
    genes = pl.col(pl.Float64)
    copies = training[:20].with_columns((genes + 3).round(1), sample="copy of " + pl.col("sample"))
    new = new.with_columns(sample="new " + pl.col("sample"))
    model = signature.fit(training, "class")
    result = model.validate(pl.concat([copies, new]), training=training)
    assert result.estimates == model.validate(new).estimates
    assert "Left out 20 samples" in repr(result)
    with pytest.raises(InputError, match="All 60 samples are training samples"):
        model.validate(training, training=training)


def test_the_figures_follow_and_name_the_positive_class():
    model, new = signature.fit(planted(shift=0.4), "class"), planted(shift=0.4, seed=2)[:51]
    second, first = model.validate(new), model.validate(new, positive="c0")
    assert (second.positive, first.positive) == ("c1", "c0")
    assert (first.sensitivity, first.ppv) == pytest.approx((second.specificity, second.npv))
    assert first.auc == pytest.approx(second.auc)
    assert first.predicted == second.predicted
    assert "With 'c0' as the positive class" in repr(first)
    assert {chart.subject for chart in first.record.charts} == {"c0"}
    assert signature.fit(new, "class", positive="c0").validate(new).positive == "c0"
    assert cross_validate(new, "class", positive="c0").positive == "c0"
    named = new.with_columns(pl.col("class").replace({"c0": "case", "c1": "control"}))
    assert signature.fit(named, "class").validate(named).positive == "case"


def test_predictive_values_follow_the_prevalence():
    new = planted(shift=0.4)[:51]
    own, rare = VOTES.validate(new), VOTES.validate(new, prevalence=0.01)
    actual, called = own.predictions["class", "prediction"]
    assert own.prevalence == pytest.approx(25 / 51)
    assert [own.npv, own.ppv] == pytest.approx(
        metrics.precision_score(actual, called, average=None)
    )
    hits, alarms = 0.01 * own.sensitivity, 0.99 * (1 - own.specificity)
    assert rare.ppv == pytest.approx(hits / (hits + alarms))
    low, high = rare.intervals["ppv"]
    assert 0 < low < rare.ppv < high < 0.1


def test_intervals_of_predictive_values_cover_the_truth():
    random, covered = np.random.default_rng(1), []
    model = from_pairs([("a", "b")], "y", [0, 1])
    for _ in range(60):
        called = random.random(80) < np.repeat([0.1, 0.8], 40)
        table = pl.DataFrame({"y": np.repeat([0, 1], 40), "a": 1.0 * called, "b": 0.5})
        low, high = model.validate(table, prevalence=0.2).intervals["ppv"]
        covered.append(low < 0.16 / (0.16 + 0.08) <= high)
    assert sum(covered) >= 54


def test_a_threshold_makes_the_calls_and_the_decision_curve_weighs_them():
    model, new = signature.fit(planted(shift=0.4), "class"), planted(shift=0.4, seed=2)
    result = model.validate(new, threshold=0.2, prevalence=0.1)
    ill, chances = (
        (new["class"] == "c1").to_numpy(),
        result.predictions["probability_c1"].to_numpy(),
    )
    assert result.threshold == 0.2
    assert result.sensitivity == pytest.approx(np.mean(chances[ill] >= 0.2))
    assert result.specificity == pytest.approx(np.mean(chances[~ill] < 0.2))
    treated = chances / (1 - chances) / 9 >= 0.25
    benefit = 0.1 * treated[ill].mean() - 0.9 * treated[~ill].mean() / 4
    assert result.decision_curve.filter(threshold=0.2).row(0)[2:] == pytest.approx(
        (benefit, 0.1 - 0.9 / 4, 0)
    )


def test_without_censoring_survival_at_a_time_is_a_class():
    model = signature.fit(outcomes(n_rows=200), **TARGETS["survival"], k=3)
    new = outcomes(n_rows=150, seed=2).with_columns(died=pl.col("days") <= 1.5)
    result, cases = model.validate(new, times=[0.5, 1e6]), new["days"] <= 0.5
    predicted = model.predict(new, times=0.5)
    assert result.auc_at[0.5] == pytest.approx(
        metrics.roc_auc_score(cases, predicted["prediction"])
    )
    assert np.isnan(result.auc_at[1e6])
    ratio = cases.mean() / (1 - predicted["survival_0.5"].mean())
    assert result.estimates["observed_to_expected_at_0.5"].value == pytest.approx(ratio)
    assert result.share_high == pytest.approx((predicted["risk_group"] == "high").mean())
    assert result.training_share_high == model.share_high
    assert "no calibration at" in repr(result)


def test_calibration_and_log_rank_are_scipys():
    model = signature.fit(outcomes(n_rows=200), **TARGETS["survival"], k=3)
    result = model.validate(
        outcomes(n_rows=60, seed=2).with_columns(pl.col("days").round(1)), times=1
    )
    halves = result.predictions.sort("prediction").iter_slices(30)
    sides = [stats.CensoredData.right_censored(half["days"], ~half["died"]) for half in halves]
    assert result.log_rank_p == pytest.approx(stats.logrank(*sides).pvalue)
    (points,) = result.record.charts[1].curves
    assert points.y == pytest.approx([float(stats.ecdf(side).cdf.evaluate(1)) for side in sides])


@pytest.mark.parametrize("task", TARGETS)
def test_baselines_tell_a_signature_from_any_genes(task):
    table = cohorts(1, 80, n_genes=200, effect=2)
    rows = cross_validate(table, **TARGETS[task], k=2, baselines=True, folds=3, seed=1).comparison
    assert rows["model"].to_list() == ["signature", "random", "all_genes"]
    assert rows["p_value"][1] <= 0.05
    assert rows["value"][0] > rows["value"][2] > rows["value"][1]


def test_where_every_gene_tells_random_ones_do_as_well():
    table = cohorts(1, 80, effect=0)
    moved = table.with_columns(
        pl.col(f"g{at}") + (-1) ** at * (pl.col("amount") - 50) / 15 for at in range(30)
    )
    result = cross_validate(moved[:, :34], **TARGETS["regression"], k=3, baselines=True, seed=1)
    assert result.comparison["low"][1] > 0.2
    assert "not shown to beat panels of random genes" in repr(result)


def test_stored_data_keeps_every_figure(fitted):
    result = fitted.validate(cohorts(), strata="cohort", covariates="age")
    data = json.loads(json.dumps(result.to_data(), allow_nan=False))
    carried = Validation.from_data(data)
    assert (carried, repr(carried), carried.estimates) == (result, repr(result), result.estimates)
    assert carried.by_stratum.equals(result.by_stratum)
    with pytest.raises(InputError, match="Upgrade"):
        Validation.from_data(data | {"format_version": data["format_version"] + 1})


def test_data_without_a_format_version_opens():
    """The file was written by version 0.2, beside the concordance that it then gave."""
    stored = json.loads(Path(__file__).with_name("validation_2.json").read_text())
    result = Validation.from_data(stored["data"])
    assert result.estimates["concordance"] == pytest.approx(stored["concordance"])
    assert result.by_stratum["stratum", "n"].rows() == [("north", 8), ("south", 8)]
    assert Validation.from_data(json.loads(json.dumps(result.to_data()))) == result


@pytest.mark.parametrize(
    ("task", "option"),
    [
        *itertools.product(["survival", "regression"], ["prevalence", "threshold", "positive"]),
        ("classification", "times"),
    ],
)
def test_an_option_of_another_target_is_refused(task, option):
    with pytest.raises(OptionError, match=option):
        cross_validate(outcomes(), **TARGETS[task], **{option: 0.5})
    with pytest.raises(OptionError, match=option):
        signature.fit(outcomes(), **TARGETS[task], k=1).validate(outcomes(), **{option: 0.5})


@pytest.mark.parametrize("seed", [1, 2, 4])
def test_a_signature_of_all_genes_does_not_beat_random_panels(seed):
    random, labels = np.random.default_rng(seed), np.arange(60) % 2
    values = random.normal(size=(60, 6)) + np.outer(labels, random.normal(size=6) * 0.7)
    table = pl.DataFrame(values).with_columns(pl.Series("class", labels))
    result = cross_validate(table, "class", baselines=True, seed=1)
    assert result.comparison.filter(model="random")["p_value"].item() >= 0.5
