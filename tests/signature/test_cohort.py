import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

from polars_tsp import InputError, OptionError, TspWarning, signature
from polars_tsp.signature import from_pairs
from tests.naive.signature import concordance
from tests.signature.tables import TARGETS, outcomes, planted, two_platforms

PAIRS = [("g0", "g1"), ("g2", "g3"), ("g4", "g5")]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_figures_are_scikit_learns(n_classes):
    new = planted(n_classes, n_rows=91, shift=0.5, seed=2)
    result = signature.fit(planted(n_classes, shift=0.5), "class").validate(new)
    actual, called = result.predictions["class", "prediction"]
    scores = result.predictions.select(r"^probability_.*$").to_numpy()
    recalls = metrics.recall_score(actual, called, average=None)
    weights = new.select(1 / pl.len().over("class"))[:, 0]
    assert result.balanced_accuracy == pytest.approx(recalls.mean())
    assert result.accuracy == pytest.approx(metrics.accuracy_score(actual, called))
    assert result.log_loss == pytest.approx(metrics.log_loss(actual, scores, sample_weight=weights))
    assert result.per_class["sensitivity"].to_list() == pytest.approx(recalls)
    scores = scores[:, 1] if n_classes == 2 else scores
    assert result.auc == pytest.approx(metrics.roc_auc_score(actual, scores, multi_class="ovr"))
    assert result.concordance is None
    if n_classes == 2:
        assert (result.specificity, result.sensitivity) == pytest.approx(recalls)
        wilson = stats.binomtest(round(45 * recalls[1]), 45).proportion_ci(method="wilson")
        assert result.intervals["sensitivity"] == pytest.approx(tuple(wilson))


def test_the_interval_of_the_auc_is_delongs():
    result = from_pairs(PAIRS, classes=["c1", "c0"]).validate(planted(shift=0.3)[:47])
    ill, well = (
        result.predictions.filter(**{"class": c})["share_c0"].to_numpy() for c in ("c0", "c1")
    )
    wins = (ill[:, None] > well) + (ill[:, None] == well) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    assert result.intervals["auc"] == pytest.approx(
        stats.norm.interval(0.95, wins.mean(), variance**0.5)
    )


def test_a_perfect_order_of_few_samples_leaves_doubt():
    result = from_pairs(PAIRS[:1], classes=["c1", "c0"]).validate(planted(shift=9)[:10])
    assert result.auc == 1
    assert result.intervals["auc"][0] < 0.7


def test_concordance_counts_tied_times_and_risks():
    new = outcomes().with_columns(pl.col("days").round(1))
    result = from_pairs(PAIRS, "days", event="died").validate(new)
    assert result.concordance == pytest.approx(
        concordance(*result.predictions["prediction", "days", "died"])
    )
    assert (
        from_pairs(PAIRS[:1], "days", event="died").validate(new).intervals["hazard_ratio"][0] > 2
    )


def test_correlation_is_scipys():
    result = from_pairs(PAIRS, "amount").validate(outcomes())
    theirs = stats.pearsonr(*result.predictions["prediction", "amount"])
    assert result.estimates["correlation"] == pytest.approx(
        (theirs.statistic, *theirs.confidence_interval())
    )


@pytest.mark.parametrize("task", TARGETS)
def test_repeats_of_a_patient_add_no_certainty(task):
    fitted, new = signature.fit(outcomes(), **TARGETS[task]), outcomes(n_rows=61, seed=2)
    new = new.with_columns(patient="sample")
    once, thrice = fitted.validate(new), fitted.validate(pl.concat([new] * 3))
    assert fitted.validate(pl.concat([new] * 3), groups="sample").estimates == thrice.estimates
    for name, estimate in once.estimates.items():
        assert thrice.estimates[name] == pytest.approx(estimate)
    assert thrice.replication["p_value"].to_list() == pytest.approx(
        once.replication["p_value"].to_list()
    )


def test_within_strata_the_platform_earns_nothing():
    fitted = signature.fit(two_platforms(), "class", exclude="platform", model="votes")
    assert fitted.validate(two_platforms()).balanced_accuracy > 0.8
    assert fitted.validate(two_platforms(), strata="platform").balanced_accuracy < 0.6


def test_replication_is_a_one_sided_test_of_each_pair():
    new = planted(shift=0.5).with_columns(g6=None)
    found = from_pairs(
        [("g1", "g0"), ("g3", "g2"), ("g4", "g5"), ("g6", "g7")], classes=["c0", "c1"]
    )
    rows = found.validate(new).replication
    holds = (new["g1"] > new["g0"]).to_numpy().reshape(-1, 2)
    counts = [holds.sum(axis=0), (~holds).sum(axis=0)]
    chi_square = stats.chi2_contingency(counts, correction=False).statistic * 59 / 60
    assert rows.row(0)[3:8] == pytest.approx(
        (60, *holds.mean(axis=0)[::-1], 0, stats.chi2.sf(chi_square, 1) / 2)
    )
    assert rows["replicates"].to_list() == [True, False, False, False]
    assert rows["p_value"][1] > 0.99
    assert rows["n_used", "p_value"].row(3) == (0, None)
    assert "1 pair could not be tested" in repr(found.validate(new))


def test_labels_are_matched_by_their_spelling_and_strange_ones_told():
    fitted = from_pairs(PAIRS[:1], "y", [1, 0])
    new = planted(3, shift=9).with_columns(y=pl.Series([0.0, 1.0, 2.0] * 20))
    with pytest.warns(
        TspWarning, match="Left out 20 rows of classes that the signature lacks: '2'"
    ):
        assert fitted.validate(new).balanced_accuracy == 1
    with pytest.raises(InputError, match="classes are 1, 0, and 'class' holds 'c0'"):
        fitted.validate(new, "class")
    with pytest.raises(OptionError, match="predicts classes"):
        fitted.validate(new, event="class")


def test_a_sample_without_a_call_counts_as_an_error():
    new = planted(shift=9).with_columns(pl.when(pl.int_range(60) >= 6).then("g0"))
    result = from_pairs(PAIRS[:1], classes=["c1", "c0"]).validate(new)
    assert result.confusion.rows() == [("c1", 27, 0, 3), ("c0", 0, 27, 3)]
    assert (result.sensitivity, result.specificity) == pytest.approx((0.9, 0.9))
    assert "6 of 60 predictions" in repr(result)


def test_published_pairs_vote_or_add_up(tmp_path):
    new = pl.DataFrame({"p": [2, 1, 1], "q": [1, 1, None], "r": [5, 5, 5], "s": [1, 1, 9]})
    table = pl.DataFrame({"a": ["p", "r"], "b": ["q", "s"], "weight": [0.5, 2]})
    votes = from_pairs(table.with_columns(favours=pl.Series(["ill", "well"])))
    risk = from_pairs(table.with_columns(weight=pl.Series([0.5, -2])), "days", event="died")
    assert votes.predict(new)["prediction"].to_list() == ["well", "well", "ill"]
    assert risk.predict(new)["prediction"].to_list() == [-1.5, -2, 0.25]
    for each in (votes, risk):
        each.save(tmp_path / "signature.json")
        assert signature.load(tmp_path / "signature.json") == each


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["a", "b", "c"]}, "Give two"),
        ({"classes": ["a", "b"], "event": "died"}, "Give two"),
        ({"classes": ["a", "a"]}, "different labels"),
        ({"weights": [1]}, "each of 3 pairs"),
        ({"weights": [1, np.nan, 1]}, "entry 2, 'score'"),
        ({"classes": ["a", "b"], "weights": [1, -1, 1]}, "at least 0"),
        ({"pairs": []}, "no rules"),
    ],
)
def test_pairs_that_make_no_signature(options, message):
    with pytest.raises(OptionError, match=message):
        from_pairs(**{"pairs": PAIRS} | options)


@pytest.mark.parametrize("options", [{"classes": ["c0", "c1"]}, {"event": "died"}])
def test_ranked_pairs_have_no_direction_to_publish(options):
    with pytest.raises(OptionError, match="do not say what a > b favours"):
        from_pairs(planted().tsp.rank("class", k=3), **options)


@pytest.mark.parametrize("labels", [[0, 1], [True, False], ["1", "1.0"]])
def test_a_screens_pairs_vote_for_labels_of_any_type(labels):
    table = planted(shift=9).with_columns(pl.Series("class", labels * 30))
    summary = table.tsp.screen("class", k=5, nperm=9, seed=1).summary.filter(mi=pl.max("mi"))
    result = from_pairs(summary, classes=labels).validate(table)
    assert result.predictions["prediction"].to_list() == labels * 30


def test_a_screens_pairs_add_up_to_a_risk():
    table = outcomes()
    summary = table.tsp.screen(**TARGETS["survival"], k=8, nperm=9, seed=1).summary
    assert summary["favours"].n_unique() == 2
    tested = from_pairs(summary, "days", event="died").validate(table).replication
    assert (tested["p_value"] < 0.5).all()  # One-sided: each pair, noise too, points the right way.
    assert tested.filter(a="g0", b="g1")["replicates"].item()


def test_chance_is_among_the_classes_that_the_cohort_has():
    fitted, new = signature.fit(planted(4), "class"), planted(4, n_rows=240, seed=2)
    alike = new.filter(**{"class": "c0"}).with_columns(pl.Series("class", ["c0", "c1"] * 30))
    result = fitted.validate(alike)
    assert (result.balanced_accuracy, result.chance, result.beats_chance) == (0.5, 0.5, False)


def test_the_target_may_be_an_expression_as_in_fit():
    ill, new = (pl.col("class") == "c1").alias("ill"), planted(shift=0.5, seed=2)
    fitted = signature.fit(planted(), ill)
    assert fitted.validate(new, ill).estimates == fitted.validate(new.with_columns(ill)).estimates
