import json
from collections import Counter
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import OptionError, signature
from polars_tsp.signature import Validation, cross_validate
from tests.signature.tables import GENES, TARGETS, outcomes, planted, two_platforms
from tests.tables import as_frame, random_values


@pytest.mark.parametrize(("n_classes", "model"), [(2, "panel"), (2, "votes"), (3, "votes")])
def test_noise_is_at_chance_though_its_training_rows_fit(n_classes, model):
    tables = [planted(n_classes, n_genes=200, shift=0, seed=seed) for seed in range(15)]
    results = [cross_validate(table, "class", model=model, seed=1) for table in tables]
    fitted = signature.fit(tables[0], "class", model=model).predict(tables[0])["prediction"]
    assert (fitted == tables[0]["class"]).mean() > 0.9
    assert results[0].chance == 1 / n_classes
    assert np.mean([r.balanced_accuracy for r in results]) == pytest.approx(1 / n_classes, abs=0.05)
    assert sum(result.beats_chance for result in results) <= 1


@pytest.mark.parametrize("task", ["regression", "survival"])
def test_amounts_and_survival_beat_chance_only_with_an_effect(task):
    planted, noise = (cross_validate(outcomes(effect=e), **TARGETS[task], seed=1) for e in (1.5, 0))
    assert planted.beats_chance
    low, high = next(iter(noise.intervals.values()))
    assert low < noise.chance < high


@pytest.mark.parametrize("model", ["panel", "votes"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_fold_is_a_fit_on_the_other_rows(n_classes, model):
    table = planted(n_classes, shift=0.6, missing=0.1)
    result = cross_validate(table, "class", model=model, folds=3, repeats=2, seed=1)
    chosen = Counter()
    for _, fold in result.predictions.group_by("repeat", "fold"):
        held_out = pl.col("sample").is_in(fold["sample"].to_list())
        fitted = signature.fit(table.filter(~held_out), "class", model=model)
        ours = fold.drop("class", "repeat", "fold")
        assert_frame_equal(fitted.predict(table.filter(held_out))[ours.columns], ours)
        chosen.update(rule[:3] for rule in fitted.rules)
    assert {row[:3]: row[3:] for row in result.recurrence.rows()} == {
        rule: (count, pytest.approx(count / 6)) for rule, count in chosen.items()
    }
    assert result.recurrence["n_folds"].is_sorted(descending=True)


def test_few_strata_are_tested_across_and_within():
    noise = cross_validate(two_platforms(), "class", strata="platform", seed=1)
    assert not noise.beats_chance
    assert not noise.within.beats_chance
    assert cross_validate(two_platforms(), "class", exclude="platform", seed=1).beats_chance
    result = cross_validate(two_platforms(shift=1.5), "class", strata="platform", seed=1)
    assert (result.options["folds"], result.within.options["folds"]) == (2, 5)
    assert result.within.balanced_accuracy > 0.85
    assert "Within the known strata: Balanced accuracy" in repr(result)


def test_a_patient_is_never_on_both_sides():
    once = planted(n_rows=30, n_genes=40, shift=0).with_columns(patient="sample").drop("sample")
    table = pl.concat([once] * 3).with_columns(site=pl.int_range(90) // 45)
    for design in ({}, {"strata": "site"}):
        result = cross_validate(table, "class", GENES, groups="patient", seed=1, **design)
        assert result.predictions["patient", "fold"].n_unique() == 30
        assert not result.beats_chance


def test_folds_are_stratified_and_differ_between_repeats(golub):
    result = cross_validate(golub[:, :20], "class", repeats=3, seed=1)
    sizes = result.predictions.group_by("repeat", "fold", "class").len()
    assert sizes.height == 30
    assert set(sizes["class", "len"].rows()) == {("ALL", 5), ("ALL", 6), ("AML", 2), ("AML", 3)}
    assert len(set(map(tuple, result.held_out_in))) == 3


def test_the_kept_seed_repeats_the_result_on_any_threads():
    first = cross_validate(planted(shift=0.3), "class", threads=1)
    assert (
        cross_validate(planted(shift=0.3), "class", seed=first.options["seed"], threads=3) == first
    )


@pytest.mark.parametrize(("n_batches", "run"), [(2, (2, 1)), (5, (5, 1)), (15, (5, 3))])
def test_batches_are_held_out_whole(n_batches, run):
    table = planted().with_columns(batch=pl.int_range(60) // 2 % n_batches)
    result = cross_validate(table, "class", strata="batch", repeats=3, seed=1)
    assert (result.options["folds"], result.options["repeats"]) == run
    assert result.predictions["repeat", "batch", "fold"].n_unique() == n_batches * run[1]
    assert result.predictions["repeat", "fold"].n_unique() == run[0] * run[1]
    assert result.balanced_accuracy > 0.9


def test_one_batch_gives_way_to_samples():
    result = cross_validate(planted().with_columns(batch=1), "class", strata="batch", seed=1)
    assert result.predicted == cross_validate(planted(), "class", seed=1).predicted
    assert "only one stratum" in repr(result)


def test_a_class_that_a_fold_never_saw_counts_as_errors():
    batch = pl.when(pl.col("class") == "c0").then(0).otherwise(pl.int_range(60) // 3 % 2)
    table = planted(3, shift=9).with_columns(batch=batch)
    result = cross_validate(table, "class", k=1, model="votes", strata="batch")
    assert result.confusion["predicted_c0"].sum() == 0
    assert result.balanced_accuracy == pytest.approx(2 / 3)
    assert "every sample of 'c0'" in repr(result)


def test_a_fold_with_one_class_to_learn_from_predicts_nothing():
    table = planted().with_columns(batch=(pl.col("class") == "c0") & (pl.int_range(60) < 20))
    result = cross_validate(table, "class", strata="batch")
    assert result.predictions["prediction"].null_count() == 50
    assert "too little evidence for 50 of 60" in repr(result)


def test_more_folds_than_rows_leave_one_out():
    result = cross_validate(planted()[:8], "class", folds=10**9, repeats=2)
    assert sorted(result.predictions["fold"]) == list(range(1, 9))


def test_json_carries_the_result():
    days = [date(2020, 1, 1 + row // 20) for row in range(60)]
    table = planted().with_columns(pl.col("class") == "c1", fold=pl.Series(days))
    result = cross_validate(table, "class", strata="fold", k=np.int64(3), folds=np.int64(3))
    carried = Validation.from_data(json.loads(json.dumps(result.to_data())))
    assert carried == result
    assert_frame_equal(carried.recurrence, result.recurrence)
    assert carried.predictions.columns == [
        "sample",
        "class",
        "fold_",
        "repeat",
        "fold",
        "prediction",
        "probability_False",
        "probability_True",
    ]


@pytest.mark.parametrize("options", [{"folds": 1}, {"repeats": 0}, {"seed": 0.5}])
def test_bad_options(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        cross_validate(planted(), "class", **options)


def test_allowed_pairs_come_with_a_caution():
    table = as_frame(random_values(1, 20, 6), np.arange(20) % 2)
    assert "chosen on other samples" in str(cross_validate(table, "y", pairs=table.tsp.rank("y")))
    assert "chosen on other samples" not in str(cross_validate(table, "y"))
