"""The cut-off, survival probabilities, and moving a signature to another platform."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal
from scipy.stats import CensoredData, ecdf

from polars_tsp import InputError, OptionError, TspWarning, signature
from tests.signature.tables import GENES, TARGETS, expressed

linear = pytest.mark.parametrize("model", ["panel", "pairs"])
SURVIVAL = TARGETS["survival"]


def moved(table, by=1.5):
    """As a platform on which g0 reads higher, and every other gene a little differently."""
    noise = np.random.default_rng(5).normal(0, 1, table.select(GENES).width)
    noise[:2] = by, -by
    return table.with_columns(pl.col(f"g{at}") + shift for at, shift in enumerate(noise))


def share_high(fitted, table):
    return (fitted.predict(table)["risk_group"] == "high").mean()


@linear
def test_the_cutoff_halves_new_samples(model):
    fitted = signature.fit(expressed(n_rows=400), **SURVIVAL, model=model, k=8)
    new = expressed(n_rows=2_000, seed=2)
    assert share_high(fitted, new) == pytest.approx(0.5, abs=0.08)
    assert fitted.share_high == pytest.approx(share_high(fitted, expressed(n_rows=400)), abs=1e-3)
    predicted = fitted.predict(new.vstack(new[0].with_columns(GENES.as_expr() * 0)))
    high = predicted["prediction"] > fitted.cutoff
    assert_series_equal(predicted["risk_group"] == "high", high, check_names=False)
    assert predicted["risk_group"][-1] is None


@linear
@pytest.mark.parametrize("k", [1, 2])
def test_a_few_pairs_still_give_two_risk_groups(model, k):
    for seed in range(12):
        table = expressed(seed=seed).drop("g0", "g1")
        fitted = signature.fit(table, **SURVIVAL, model=model, k=k)
        assert 0 < share_high(fitted, table) < 1


@linear
def test_survival_probabilities_match_the_true_ones(model):
    table, random = expressed(n_rows=3_000, n_genes=6), np.random.default_rng(3)
    hazards = np.where(table["g0"] > table["g1"], 2, 0.5)
    times, ends = random.exponential(1 / hazards), random.exponential(3, len(hazards))
    table = table.with_columns(days=np.minimum(times, ends), died=times <= ends)
    fitted = signature.fit(table, **SURVIVAL, model=model, k=1)
    predicted = fitted.predict(table, times=[0, 0.2, 1, 3])
    for time in (0, 0.2, 1, 3):
        expected = np.exp(-time * hazards)
        np.testing.assert_allclose(predicted[f"survival_{time}"], expected, atol=0.03)


def test_the_baseline_shows_no_single_patient():
    table = expressed()
    fitted = signature.fit(table, **SURVIVAL, k=3)
    times = [point.time for point in fitted.baseline]
    assert not set(times) & set(table["days"])
    counts = np.histogram(table.filter("died")["days"], [0, *times])[0]
    assert counts[counts > 0].min() >= 5
    assert (table["days"] >= fitted.horizon).sum() >= 5


def test_the_baseline_follows_a_curve_that_levels_off():
    random = np.random.default_rng(1)
    days = np.r_[random.uniform(0, 1_800, 48), random.uniform(1_800, 5_000, 102)]
    table = expressed(n_rows=150).with_columns(days=days, died=days < 1_800)
    fitted = signature.fit(table, **SURVIVAL, k=1)
    times = np.arange(100, 4_500, 100)
    expected = ecdf(CensoredData.right_censored(days, days >= 1_800)).sf.evaluate(times)
    found = fitted.predict(table, times=times).select("^survival_.*$").mean().row(0)
    np.testing.assert_allclose(found, expected, atol=0.02)


@pytest.mark.parametrize("events", [(40, 3, 0), (2, 40, 0), (3, 40, 2), (30, 1, 30)])
def test_the_baseline_follows_times_in_whole_years(events):
    years = np.repeat([1, 2, 3, 4], [*events, 120 - sum(events)])
    table = expressed().with_columns(days=years, died=years < 4)
    fitted = signature.fit(table, **SURVIVAL, k=1)
    found = fitted.predict(table, times=[1, 2, 3]).select("^survival_.*$").mean().row(0)
    np.testing.assert_allclose(found, 1 - np.cumsum(events) / 120, atol=0.05)


def test_durations_are_refused_with_the_remedy():
    table = expressed().with_columns(wait=pl.duration(hours=pl.int_range(120)))
    for options in ({"target": "wait"}, {"covariates": "wait"}, {"last_follow_up": "wait"}):
        with pytest.raises(InputError, match="total_days"):
            signature.fit(table, **SURVIVAL | options)


def test_times_that_cannot_be_answered():
    table = expressed()
    fitted = signature.fit(table, **SURVIVAL, k=3)
    with pytest.raises(OptionError, match=f"up to {fitted.horizon:g}, in the units of 'days'"):
        fitted.predict(table, times=365)
    with pytest.raises(OptionError, match="at least 0"):
        fitted.predict(table, times=[-1])
    with pytest.raises(OptionError, match="predicts no survival"):
        signature.fit(table, "class", GENES, k=3).predict(table, times=1)
    few = table.with_columns(died=pl.int_range(120) < 4)
    with pytest.raises(InputError, match="too few events"):
        signature.fit(few, **SURVIVAL, k=3).predict(table, times=1)


@linear
@pytest.mark.parametrize("task", TARGETS)
def test_a_batch_far_from_training_is_told_and_no_prediction_changes(model, task):
    fitted = signature.fit(expressed(n_rows=300), **TARGETS[task], model=model, k=5)
    fitted.predict(new := expressed(n_rows=40, seed=2))
    far = moved(new, by=3)
    if task == "classification":  # A move of g0 and g1 alone would look like a batch of one class.
        shifts = np.resize([2, -2, -2, 2], len(fitted.genes) - 2)
        far = new.with_columns(pl.col(g) + s for g, s in zip(fitted.genes[2:], shifts, strict=True))
    with pytest.warns(TspWarning, match="40 samples lie far.*recalibrate"):
        together = fitted.predict(far)
    assert_frame_equal(together, pl.concat(map(fitted.predict, far.iter_slices(19))))


@linear
def test_a_batch_of_one_class_is_no_sign_of_another_platform(model):
    fitted = signature.fit(expressed(), "class", GENES, model=model, k=5)
    batch = expressed(seed=2).filter(pl.col("class") == "cTrue")
    assert (fitted.predict(batch)["prediction"] == "cTrue").mean() > 0.8


@linear
def test_recalibrating_restores_the_share_of_high_risks(model, tmp_path):
    fitted = signature.fit(expressed(n_rows=400), **SURVIVAL, model=model, k=12)
    reference, new = (moved(expressed(n_rows=400, seed=seed), 0.5) for seed in (2, 3))
    with pytest.warns(TspWarning, match="lie far"):
        before = fitted.predict(new := new.with_columns(g0=pl.col("g0") + 0.5))
    local = fitted.recalibrate(reference.with_columns(g0=pl.col("g0") + 0.5).select(GENES))
    after = local.predict(new)
    assert (before["risk_group"] == "high").mean() > 0.7
    assert (after["prediction"] - before["prediction"]).std() < 1e-6
    error = after["prediction"].std() * (2 / 400) ** 0.5
    assert abs(after["prediction"].mean()) < 3 * error < before["prediction"].mean()
    if model == "panel":  # One pair that nearly always holds cannot split the samples.
        assert share_high(local, new) == pytest.approx(fitted.share_high, abs=0.1)
    local.save(tmp_path / "local.json")
    assert signature.load(tmp_path / "local.json") == local != fitted


def test_recalibrating_restores_the_share_where_the_risks_are_skewed():
    fitted = signature.fit(expressed(n_rows=400), **SURVIVAL, k=12)
    reference = moved(expressed(n_rows=400, seed=2), 3)
    local = fitted.recalibrate(reference)
    assert share_high(local, reference) == pytest.approx(fitted.share_high, abs=0.01)


def test_recalibrating_restores_the_calls_of_classes():
    fitted = signature.fit(expressed(), "class", GENES, k=10)
    reference, new = (moved(expressed(seed=seed)) for seed in (2, 3))
    assert fitted.validate(new).balanced_accuracy < 0.65
    assert fitted.recalibrate(reference).validate(new).balanced_accuracy > 0.75


@linear
@pytest.mark.parametrize("task", TARGETS)
def test_recalibrating_on_the_training_table_changes_nothing(model, task):
    table = expressed().filter((pl.col("class") == "cTrue") | (pl.int_range(120) < 40))
    fitted = signature.fit(table, **TARGETS[task], model=model, k=5)
    again = fitted.recalibrate(moved(table)).recalibrate(table)
    assert_frame_equal(again.predict(table), fitted.predict(table), abs_tol=1e-4)


def test_what_cannot_be_recalibrated():
    table = expressed()
    with pytest.raises(InputError, match="needs 10 samples"):
        signature.fit(table, "class", GENES, k=2).recalibrate(table[:9])
    with pytest.raises(InputError, match="stores no training level"):
        signature.fit(table, "class", GENES, model="votes").recalibrate(table)


def test_a_table_with_too_few_genes_is_told_of_platform():
    fitted = signature.fit(expressed(), "class", GENES, k=3)
    with pytest.warns(TspWarning, match="lacks 4 .* Fit again with `platform`"):
        fitted.predict(expressed().drop(fitted.genes[2:]))


ASSAY = ["g0", "g1", "G7", "g8", "g20", "g21", "ACTB"]


@pytest.mark.parametrize(
    "form", ["names", "column", "list file", "line file", "two columns", "table", "table file"]
)
def test_only_the_platforms_genes_are_used(form, tmp_path):
    assay = expressed(seed=2).rename({"g7": "G7", "g9": "ACTB"}).select("sample", *ASSAY, g3=None)
    (tmp_path / "genes.txt").write_text("\n".join(["gene", *ASSAY]))
    (tmp_path / "line.txt").write_text(", ".join(ASSAY) + "\n")
    (tmp_path / "described.txt").write_text("".join(f"{gene}\ta kinase\n" for gene in ASSAY))
    assay.drop("g3").write_csv(tmp_path / "assay.csv")
    files = {"list file": tmp_path / "genes.txt", "table file": str(tmp_path / "assay.csv")}
    platform = {
        "names": pl.Series([*ASSAY, None]),
        "line file": tmp_path / "line.txt",
        "two columns": tmp_path / "described.txt",
        "column": pl.DataFrame({"symbol": ASSAY}),
        "table": assay,
        **files,
    }[form]
    fitted = signature.fit(expressed(), "class", GENES, platform=platform)
    assert set(fitted.genes) == {"g0", "g1", "g7", "g8", "g20", "g21"}
    assert fitted.left_out["g3"] == "not on the platform"
    assert "The platform has 6 of the 40 genes" in fitted.notes[-1]


def test_a_platform_that_was_scaled_gives_only_its_names():
    known, there = (expressed(n_genes=200, seed=seed) for seed in (1, 2))
    genes = GENES.as_expr()
    scaled = there.with_columns((genes - genes.mean()) / genes.std()).drop("g5")
    with pytest.warns(TspWarning, match="scaled gene by gene"):
        fitted = signature.fit(known, **SURVIVAL, platform=scaled)
    assert fitted.genes == signature.fit(known, **SURVIVAL, platform=scaled.columns).genes
    assert fitted.left_out["g5"] == "not on the platform"


@pytest.mark.parametrize("cycles", [False, True])
def test_genes_that_read_differently_there_are_avoided(cycles):
    known, there = (expressed(n_genes=200, seed=seed) for seed in (1, 2))
    odd = [f"g{at}" for at in range(0, 200, 2)]
    middle = pl.col(odd).mean() < 8
    there = there.with_columns(pl.col(odd) + 6 * middle - 3)
    there = there.with_columns(-GENES.as_expr() + 40) if cycles else there
    assert set(signature.fit(known, **SURVIVAL).genes) & set(odd)
    fitted = signature.fit(known, **SURVIVAL, platform=there)
    assert not set(fitted.genes) & set(odd)
    assert fitted == signature.fit(known, **SURVIVAL, platform=there.select(GENES)[::-1])


@pytest.mark.parametrize(
    ("platform", "error", "message"),
    [
        (["g0", "TP53"], InputError, "fewer than two in common"),
        (7, OptionError, "gene names"),
        ([expressed()], OptionError, "holds 'DataFrame'"),
    ],
)
def test_a_platform_that_is_of_no_use(platform, error, message):
    with pytest.raises(error, match=message):
        signature.cross_validate(expressed(), "class", GENES, platform=platform)
