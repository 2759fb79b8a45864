import numpy as np
import polars as pl
import pytest

from benchmarks.designs import DESIGNS
from polars_tsp import InputError, screen

QUICK = {"nperm": 39, "seed": 1, "relief": False}


@pytest.fixture
def table():
    return DESIGNS["classes, partly paired"](np.random.default_rng(0)).table(1.0)


@pytest.mark.parametrize("name", ["patient", "k"])
@pytest.mark.parametrize("dtype", [pl.Int64, pl.String])
@pytest.mark.parametrize("others", [[], ["site"]])
def test_partly_paired_patients_give_the_same_as_strata_and_as_groups(table, name, dtype, others):
    table = table.with_columns(pl.col("patient").cast(dtype), site=pl.int_range(100) // 2 % 2)
    table = table.rename({"patient": name}).drop([] if others else "site")
    as_strata = screen(table, "y", strata=[name, *others], **QUICK)
    assert as_strata.summary.equals(screen(table, "y", groups=name, strata=others, **QUICK).summary)
    assert as_strata.n_significant > 0
    assert any("the 60 with one value" in note for note in as_strata.notes)


def test_a_batch_of_one_class_says_nothing_and_is_counted():
    rows = np.arange(100)
    y, batch = rows % 2, np.where(rows < 40, 0, 1 + rows % 2)
    genes = np.random.default_rng(0).normal(size=(100, 8))
    genes[:, 0] += np.array([0, -5, 5])[batch]
    result = screen(
        pl.DataFrame(genes).with_columns(y=y, batch=batch), "y", strata="batch", **QUICK
    )
    assert any("60 samples could not be compared" in note for note in result.notes)
    assert result.summary["mi"][0] < 0.1  # Pooled, the two batches would give 0.3.


def test_ages_as_strata_are_not_taken_for_patients(table):
    table = table.drop("patient").with_columns(age=np.random.default_rng(0).integers(30, 70, 100))
    assert screen(table, "y", strata="age", **QUICK).design.terms.groups is None


def test_small_strata_that_all_hold_one_class_are_refused(table):
    table = table.sort("y").with_columns(patient=pl.format("chip {}", pl.int_range(100) // 2))
    with pytest.raises(InputError, match="cannot be told apart"):
        screen(table, "y", strata="patient", **QUICK)


@pytest.mark.parametrize("role", ["strata", "groups"])
def test_technical_replicates_of_paired_samples_count_once(role):
    random, rows = np.random.default_rng(0), np.arange(96)
    genes = random.normal(size=(24, 100))[rows // 4] + random.normal(size=(48, 100))[rows // 2]
    genes += random.normal(0, 0.2, genes.shape)
    table = pl.DataFrame(genes).with_columns(y=rows // 2 % 2, patient=rows // 4)
    twice, once = (screen(each, "y", **{role: "patient"}, **QUICK) for each in (table, table[::2]))
    assert twice.summary.equals(once.summary)
    assert any("Left out 48 samples" in note for note in twice.notes)
