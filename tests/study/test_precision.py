from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.false_findings import outcome, roles_of
from benchmarks.uneven_tables import Gaps, Groups, Limits
from polars_tsp import InputError, screen, signature
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.prepare import prepare
from tests.tables import as_frame

# A gene that is never detected holds one number for each class.
pytestmark = pytest.mark.filterwarnings("ignore:.*determined by the target")

TASKS = ["classes", "amount", "survival"]


def draw(make, seed=0):
    return make(np.random.default_rng(seed))


def prepared(table, seed=1, permuted=True, **options):
    options = StudyOptions("y", seed=seed, **roles_of(table), **options)
    return prepare(table, options, permuted=permuted)


def codes(study):
    return [note.code for note in study.notes if note.code.startswith(("precision", "depth"))]


def by_class(study, cells):
    return [cells[study.outcome.values == code] for code in (0, 1)]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("make", "code"),
    [(Groups(), "group_sizes"), (Gaps(), "missing_cells"), (Limits(120), "detection_limit")],
)
def test_precision_that_follows_any_target_is_levelled(make, code, task):
    assert codes(prepared(draw(replace(make, task=task)))) == [f"precision.{code}"]


@pytest.mark.parametrize("make", [Groups(), Gaps(), Limits(), Limits(filling="missing")])
def test_precision_that_does_not_follow_the_target_is_left_alone(make):
    table = draw(make)
    unit = table["person"].rank("dense") if "person" in table.columns else np.arange(table.height)
    assert not codes(prepared(table.with_columns(y=np.asarray(unit) // 2 % 2)))


@pytest.mark.parametrize("make", [Groups(), Gaps(), Limits(filling="constant")])
def test_levelled_tables_give_no_findings(make):
    assert [outcome(draw(make, seed), seed) for seed in range(10)].count("clean") >= 8


def test_each_group_keeps_samples_that_the_seed_draws():
    table = draw(Groups())
    first, again, other = (prepared(table, seed) for seed in (1, 1, 2))
    assert (
        first.samples["person"].to_list() == table["person"].unique(maintain_order=True).to_list()
    )
    np.testing.assert_array_equal(first.measurements.dense(), again.measurements.dense())
    assert not np.array_equal(first.measurements.dense(), other.measurements.dense())
    assert prepared(table, permuted=False).samples.height == table.height


@pytest.mark.parametrize("pattern", ["cells", "blocks", "genes"])
def test_pairs_are_as_often_complete_in_each_class(pattern):
    study = prepared(draw(Gaps(200, pattern=pattern)))
    seen = ~np.isnan(study.measurements.dense())
    first, second = (each.mean() for each in by_class(study, seen[:, :-6:2] & seen[:, 6::2]))
    assert first == pytest.approx(second, abs=0.06)
    assert seen.mean() > 0.45


def test_masking_ignores_the_seed_and_the_order_of_rows_and_columns():
    table = draw(Gaps()).drop("site")
    turned = prepared(table[::-1].select(table.columns[::-1]), seed=2)
    np.testing.assert_array_equal(
        prepared(table).measurements.dense(), turned.measurements.dense()[::-1, ::-1]
    )


def test_where_low_values_are_missing_low_values_are_masked():
    study = prepared(draw(Limits(filling="missing")))
    first, second = (np.nanmean(each) for each in by_class(study, study.measurements.dense()))
    assert first == pytest.approx(second, abs=0.1)


@pytest.mark.parametrize("filling", ["constant", "random"])
def test_the_floor_is_the_higher_limit(filling):
    study = prepared(draw(Limits(filling=filling)))
    values = study.measurements.dense()
    assert 0.2 < np.mean(values == values.min()) < 0.42
    first, second = (each.mean() for each in by_class(study, values == values.min()))
    assert first == pytest.approx(second, abs=0.02)


def test_a_limit_can_be_kept_or_refused():
    table = draw(Limits())
    assert not codes(prepared(table, depth="keep"))
    with pytest.raises(InputError, match=r'limit of detection.*depth="keep"'):
        prepared(table, depth="check")


def test_one_feature_that_is_on_or_off_sets_no_limit():
    y, values = np.arange(40) >= 20, np.random.default_rng(0).normal(5, 1, (40, 60))
    values[:, 0] = 2.5 * y
    table = as_frame(values, y)
    assert not codes(prepared(table, features=table.drop("y").columns))


@pytest.mark.parametrize("make", [Groups(), Gaps(200), Limits()])
def test_a_true_pair_survives(make):
    swap = 8 * pl.col("y").cast(pl.Float64) - 4
    table = draw(make).with_columns(
        g0=pl.col("g0") * 0 + 24 + swap, g1=pl.col("g1") * 0 + 24 - swap
    )
    table = table.with_columns(pl.col("g0", "g1") + pl.int_range(pl.len()).sin())
    features = [name for name in table.columns if name.startswith("g")]
    result = screen(table, "y", features, nperm=39, seed=1, relief=False, **roles_of(table))
    assert result.significant["a"][0] in ("g0", "g1") or result.significant["b"][0] in ("g0", "g1")


def test_a_signature_does_not_learn_the_limit():
    table = draw(Limits(120, 60, lost=(0.05, 0.5), share=0.5))
    kept, levelled = (
        signature.cross_validate(table, "y", depth=depth, seed=1, repeats=1).auc
        for depth in ("keep", "auto")
    )
    assert kept > 0.75
    assert levelled < 0.65


def test_strong_markers_in_a_panel_set_no_limit():
    for seed in range(12):
        random, y = np.random.default_rng(seed), np.arange(80) >= 40
        means, shifts = random.normal(8, 2, 40), np.zeros(40)
        shifts[:8] = random.choice([-2, 2] if seed % 2 else [2], 8)
        assert not codes(prepared(as_frame(random.normal(means + np.outer(y, shifts), 0.1), y)))


def test_a_limit_that_follows_survival_is_nearly_always_found():
    options = StudyOptions("y", event="died")
    tables = (Limits(task="survival")(np.random.default_rng(seed)) for seed in range(20))
    notes = [note.code for table in tables for note in prepare(table, options).notes]
    assert notes.count("precision.detection_limit") >= 18
