from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.false_findings import FEW_GENES, Reads, outcome, power
from benchmarks.uneven_tables import normalised
from polars_tsp import InputError
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.depth.downsampling import have_singles, matched_totals
from polars_tsp.study.depth.lattice import Lattice
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.prepare import prepare
from tests.tables import as_frame, random_values

QUICK = {"k": 5, "relief": False, "nperm": 99, "seed": 1}
SECOND = np.arange(60) >= 30
NORMALISED = {
    "level of zeros": Reads(form="log-RPKM"),
    "share of zeros": Reads(form="log-CPM", genewise="centred"),
    "noise": Reads(genes=800, least_mean=10, form="log-RPKM"),
}


def draw(reads, seed=0):
    return reads(np.random.default_rng(seed))


def prepared(table, **options):
    return prepare(table, StudyOptions("y", **options))


def values_of(study):
    return study.measurements.block(0, study.measurements.shape[0])


def test_each_sample_gets_the_lowest_total_at_its_quantile():
    totals = np.array([10.0, 50, 90, 70, 30, 20, 5, 8, 6, 1])
    classes, strata = np.array([0, 0, 0, 1, 1, 1, 0, 1, 1, 2]), np.array([0] * 6 + [1] * 4)
    assert matched_totals(totals, classes, strata).tolist() == [10, 30, 70, 70, 30, 10, 5, 5, 5, 1]


def test_ranks_are_scipys():
    values = random_values(0, 9, 30, levels=5, missing=0.1)
    expected = stats.rankdata(values, axis=1, nan_policy="omit") - 0.5
    seen = (~np.isnan(values)).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(fractional_ranks(values), expected / seen)


def test_counts_are_thinned_to_like_totals_whatever_the_seed():
    table = draw(FEW_GENES).with_columns(pl.col("g1").replace(pl.col("g1").max(), None))
    study, counts = prepared(table, seed=1), table.drop("y").to_numpy()
    thinned = values_of(study)
    totals = np.nansum(thinned, axis=1)
    assert totals[SECOND].mean() / totals[~SECOND].mean() == pytest.approx(1, abs=0.03)
    np.testing.assert_array_equal(thinned[~SECOND], counts[~SECOND])
    np.testing.assert_array_equal(thinned <= counts, ~np.isnan(counts))
    np.testing.assert_array_equal(thinned, values_of(prepared(table, seed=2)))
    assert f"kept {totals.sum() / np.nansum(counts):.0%}" in study.notes[0].fact


@pytest.mark.parametrize(
    "reads",
    [FEW_GENES, Reads(120, 150, classes=(0.5, 0.3, 0.2)), Reads(200, 200, least_mean=10)],
    ids=["few genes", "three classes", "filtered"],
)
def test_counts_give_no_finding_and_never_stop(reads):
    outcomes = [outcome(draw(reads, seed), seed) for seed in range(10)]
    assert outcomes.count("clean") >= 8
    assert "stopped" not in outcomes
    assert draw(reads).tsp.screen("y", depth="keep", **QUICK).significant.height


def test_thinning_ignores_the_order_of_rows_and_columns():
    table = draw(Reads(genes=600))
    genes = table.drop("y").columns
    tied = table[59].rename(dict(zip(genes, genes[::-1], strict=True))).select(table.columns)
    table = pl.concat([table, tied])
    turned = table[::-1].select(table.columns[::-1])
    np.testing.assert_array_equal(
        values_of(prepared(table)), values_of(prepared(turned))[::-1, ::-1]
    )


def test_planted_pairs_survive_thinning():
    assert power(replace(FEW_GENES, planted=2), draws=3) == 1


def test_depth_that_follows_an_amount_is_evened_out():
    table = draw(Reads(120, 100))
    table = table.with_columns(y=pl.col("y") + np.random.default_rng(1).normal(0, 0.3, 120))
    assert table.tsp.screen("y", depth="keep", **QUICK).significant.height
    assert table.tsp.screen("y", **QUICK).significant.is_empty()


@pytest.mark.parametrize("role", ["strata", "covariates"])
def test_depth_that_the_design_explains_is_left_alone(role):
    labels = (np.arange(60) % 5 == 0) ^ SECOND
    table = draw(Reads()).with_columns(site=pl.format("s{}", "y"), y=labels)
    assert prepared(table).notes
    assert not prepared(table, **{role: "site"}).notes


@pytest.mark.parametrize("trace", NORMALISED)
def test_normalised_tables_are_adjusted(trace):
    table = draw(replace(NORMALISED[trace], rows=200, deeper=1.6))
    result = table.tsp.screen("y", **QUICK)
    assert f"adjusted for each sample's {trace}" in " ".join(result.notes)
    assert result.significant.is_empty()


@pytest.mark.parametrize("trace", NORMALISED)
def test_classes_that_depth_separates_stop_the_screen(trace):
    with pytest.raises(InputError, match=rf'Sequencing depth.*{trace}.*raw counts.*depth="keep"'):
        prepared(draw(replace(NORMALISED[trace], deeper=6)))


def test_a_true_difference_does_not_excuse_noise_that_separates_the_classes():
    with pytest.raises(InputError, match="noise"):
        prepared(draw(replace(NORMALISED["noise"], deeper=6, planted=4)))


@pytest.mark.parametrize("form", ["counts", "log-CPM", "log-RPKM"])
def test_equal_depth_is_left_alone(form):
    tables = (draw(Reads(deeper=1, form=form, planted=4), seed) for seed in range(10))
    assert not any(prepared(table).notes for table in tables)


@pytest.mark.parametrize("switched", [10, 60])
def test_genes_switched_off_in_one_class_are_not_taken_for_depth(switched):
    random = np.random.default_rng(0)
    means = np.tile(random.lognormal(-0.5, 1, 200), (60, 1))
    means[:, :switched] = np.where(SECOND, 9, 0.05)[:, None]
    table = as_frame(np.log1p(random.poisson(means)), SECOND)
    assert not prepared(table).notes


def test_a_scale_of_each_sample_is_not_taken_for_depth(golub):
    genes = pl.exclude("sample", "class")
    table = golub.with_columns(genes * (1 + 9 * (pl.col("class") == "AML")))
    assert not prepared(table.rename({"class": "y"})).notes


def test_rounded_cpm_are_not_taken_for_counts_of_equal_depth():
    table = draw(Reads(deeper=6, form="log-CPM")).with_columns(
        ((pl.exclude("y") * np.log(2)).exp() - 1).round()
    )
    assert "worked out" in prepared(table).notes[0].fact
    assert table.tsp.screen("y", **QUICK).significant.is_empty()


@pytest.mark.parametrize("reads", [Reads(), FEW_GENES, Reads(200, deeper=1.6, form="log-CPM")])
def test_check_stops_where_auto_corrects(reads):
    with pytest.raises(InputError, match=r'Sequencing depth.*depth="thin".*depth="keep"'):
        prepared(draw(reads), depth="check")
    assert not prepared(draw(reads), depth="keep").notes


def test_thin_cuts_every_sample_to_the_least_by_the_seed():
    table = draw(FEW_GENES)
    least = table.drop("y").sum_horizontal().min()
    first, again, other = (prepared(table, depth="thin", seed=seed) for seed in (-4, -4, 5))
    assert set(values_of(first).sum(axis=1)) == {least}
    assert f"{least:,.0f} counts" in first.notes[0].fact
    np.testing.assert_array_equal(values_of(first), values_of(again))
    assert not np.array_equal(values_of(first), values_of(other))


@pytest.mark.parametrize(
    ("values", "cause"),
    [([[1, 2], [0, 0]], "sample 2 has 0"), ([[1, 2.5], [3, 1]], "raw counts, but 'g1' holds 2.5")],
)
def test_thin_needs_counts(values, cause):
    with pytest.raises(InputError, match=cause):
        prepared(as_frame(np.array(values * 3), [0, 1] * 3), depth="thin")


@pytest.mark.parametrize("digits", [2, 12])
@pytest.mark.parametrize("least_mean", [0, 10])
@pytest.mark.parametrize("form", ["log-counts", "log-CPM", "CPM", "voom"])
def test_the_counts_behind_a_table_are_worked_out(form, least_mean, digits):
    reads = Reads(least_mean=least_mean)
    counts = draw(reads).drop("y").to_numpy()
    values = draw(replace(reads, form=form)).drop("y").to_numpy().round(digits)
    matrix = FeatureMatrix([f"g{column}" for column in range(values.shape[1])], values)
    found = Lattice.find(matrix).counts(matrix).dense()
    assert np.mean(np.abs(found - counts) <= 0.03 * counts) > 0.95


@pytest.mark.parametrize("digits", [1, 2, 3])
def test_the_last_digit_of_a_microarray_is_no_read(golub, digits):
    genes = golub.drop("sample", "class")
    for values in (genes.to_numpy(), np.log2((10 ** genes.to_numpy()).round(1) + 1)):
        assert Lattice.find(FeatureMatrix(genes.columns, values.round(digits))) is None


@pytest.mark.parametrize("quantile", [0.25, 0.5])
def test_a_clipped_microarray_is_left_alone(quantile):
    random = np.random.default_rng(0)
    means = random.normal(8, 1.5, 400) + np.outer(SECOND, random.normal(0.4, 0.8, 400))
    values = random.normal(means)
    assert not prepared(as_frame(np.maximum(values, np.quantile(values, quantile)), SECOND)).notes


@pytest.mark.parametrize("form", ["counts", "CPM", "log-counts"])
def test_rarefied_counts_are_left_alone(form):
    random = np.random.default_rng(0)
    shares = random.lognormal(0, 1, (60, 200)) * random.lognormal(0, 2, 200)
    shares[SECOND] **= 1.5  # Less diverse, and so with more zeros.
    counts = random.multinomial(2000, shares / shares.sum(axis=1, keepdims=True))
    assert not prepared(as_frame(normalised(1.0 * counts, form, random), SECOND)).notes


def test_standardised_genes_do_not_hide_the_level_of_zeros():
    table = draw(Reads(200, deeper=1.5, form="log-RPKM", genewise="standardised"))
    assert "level of zeros" in prepared(table).notes[0].fact


def test_a_sparse_table_whose_counts_are_hidden_stops():
    with pytest.raises(InputError, match=r"so sparse.*raw counts"):
        prepared(draw(Reads(120, level=-4, form="log-TPM")))


def test_raw_counts_are_known_where_some_samples_have_too_few_reads_to_hold_a_one():
    random = np.random.default_rng(0)
    counts = random.poisson(0.3, (60, 100))
    counts[::3] = np.eye(20, 100) * 7
    assert have_singles(counts)
    assert not have_singles(3 * counts)
