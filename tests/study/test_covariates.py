from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.interpolate import CubicSpline

from benchmarks.calibration import false_alarms
from benchmarks.designs import DESIGNS
from polars_tsp import TspWarning, rank, screen, signature
from polars_tsp.stats.splines import natural_spline

QUICK = {"nperm": 39, "seed": 1, "relief": False}


def simulated(design, seed=0):
    study = DESIGNS[design](np.random.default_rng(seed))
    return study.table(), study.options


def test_the_spline_spans_scipys_natural_spline():
    x = np.random.default_rng(0).normal(size=200)
    knots = np.quantile(x, [0.05, 0.35, 0.65, 0.95])
    curve, inside = CubicSpline(knots, [1, -2, 3, 0], bc_type="natural"), x.clip(*knots[[0, -1]])
    y = curve(inside) + curve(inside, 1) * (x - inside)
    basis = np.column_stack([np.ones(200), natural_spline(x, 4)])
    assert basis.shape[1] == 4
    assert basis @ np.linalg.lstsq(basis, y)[0] == pytest.approx(y, abs=1e-9)


@pytest.mark.parametrize(
    "design", ["amounts, a logarithm", "classes, a square and a line", "amounts, numbered batches"]
)
def test_a_covariate_that_is_not_followed_along_a_line_gives_no_findings(design):
    assert false_alarms(design, 20, nperm=39) <= 4  # The chance of more is 0.3% at a rate of 5%.


def test_only_the_covariate_that_bends_gets_a_spline_and_a_note():
    table, options = simulated("classes, a square and a line")
    splines = [note for note in screen(table, "y", **options, **QUICK).notes if "spline" in note]
    assert len(splines) == 1
    assert "'age'" in splines[0]


@pytest.mark.parametrize("numbers", [{1: 1, 2: 2, 3: 3}, {1: 7.5, 2: 110, 3: 12}])
def test_numbered_batches_are_categories(numbers):
    table = pl.read_csv(Path(__file__).parent / "files/batch-numbers.csv")
    coded = table.with_columns(pl.col("batch").replace_strict(numbers, return_dtype=pl.Float64))
    with pytest.warns(TspWarning, match="'batch' has only 3 values"):
        result = screen(coded, "class", covariates="batch", **QUICK)
    named = table.with_columns(batch=pl.format("B{}", "batch"))
    assert result.summary.equals(screen(named, "class", covariates="batch", **QUICK).summary)
    assert result.n_significant == 0
    assert result.summary["mi"][0] == pytest.approx(0.003268, abs=1e-6)


def test_many_numbered_plates_are_categories_where_the_values_show_it():
    random, plate = np.random.default_rng(0), np.arange(180) % 15
    shift = random.normal(0, 2, 15)[plate]
    genes = random.normal(size=(180, 30)) + np.outer(shift, random.normal(size=30))
    table = pl.DataFrame(genes).with_columns(y=shift + random.normal(size=180), plate=plate)
    named = table.with_columns(plate=pl.format("P{}", "plate"))
    numbered, expected = (rank(each, "y", covariates="plate")["mi"] for each in (table, named))
    assert numbered.to_list() == pytest.approx(expected.to_list(), abs=1e-9)


def test_an_interaction_that_genes_and_target_share_is_no_finding():
    random = np.random.default_rng(0)
    age, sex = random.normal(size=150), np.arange(150) % 2
    both = age * (2 * sex - 1)
    genes = random.normal(size=(150, 30)) + np.outer(both, random.normal(size=30))
    table = pl.DataFrame(genes).with_columns(y=both + random.normal(size=150), age=age, sex=sex)
    for design in ({"covariates": ["age", "sex"]}, {"covariates": "age", "strata": "sex"}):
        result = screen(table, "y", **design, **QUICK)
        assert result.summary["mi"][0] < 0.06  # Without the product it is 0.19.
        assert any("interaction" in note for note in result.notes)


@pytest.mark.parametrize(
    "design", ["classes, age", "four classes, age", "classes, matched pairs, age"]
)
def test_p_values_do_not_depend_on_how_classes_are_spelt(design):
    table, options = simulated(design)
    table = table.with_columns(pl.col("y").cast(pl.String))
    names = sorted(set(table["y"]))
    respelt = table.with_columns(pl.col("y").replace(names, list("dbca")[: len(names)]))
    first, second = (screen(each, "y", **options, **QUICK) for each in (table, respelt))
    assert first.summary["pair", "mi_p_adjusted"].equals(second.summary["pair", "mi_p_adjusted"])
    assert first.summary["mi"].to_list() == pytest.approx(second.summary["mi"].to_list())


def test_a_cohort_without_a_covariate_is_learnt_from_but_not_tested():
    table, options = simulated("classes, age")
    cohort = pl.int_range(100) // 25
    table = table.with_columns(cohort=cohort, age=pl.when(cohort > 0).then("age"))
    with pytest.warns(TspWarning, match="'0' had no value of 'age'"):
        fitted = signature.fit(table, "y", strata="cohort", **options, seed=1)
    assert sum(fitted.training["class_sizes"]) == 100
    with pytest.warns(TspWarning, match="25 rows without 'age'"):
        screen(table, "y", strata="cohort", **options, **QUICK)


def test_an_amount_whose_spread_follows_a_covariate_gives_no_findings():
    findings = 0
    for seed in range(30):
        random, site = np.random.default_rng(seed), np.arange(150) % 5 == 0
        genes = random.normal(size=(150, 30)) + np.outer(site, random.normal(0, 3, 30))
        y = random.normal(size=150) * (1 + 9 * site)
        table = pl.DataFrame(genes + random.normal(0, 3, 30)).with_columns(y=y, site=site)
        findings += screen(table, "y", covariates="site", k=1, **QUICK).n_significant > 0
    assert findings <= 5  # The chance of more is 0.3% at a rate of 5%.


def test_a_jump_in_a_covariate_enters_as_a_step_and_a_curve_does_not():
    random = np.random.default_rng(0)
    x, slopes = random.normal(size=150), random.normal(0, 1.5, 30)
    for cause, is_step in [(2.0 * (x > 0.4), True), (x**2, False)]:
        table = pl.DataFrame(random.normal(size=(150, 30)) + np.outer(cause, slopes))
        table = table.with_columns(y=3 * cause + random.normal(size=150), x=x)
        notes = screen(table, "y", covariates="x", k=1, **QUICK).notes
        assert any("as a step" in note for note in notes) == is_step
