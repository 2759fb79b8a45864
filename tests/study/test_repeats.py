import numpy as np
import polars as pl
import pytest

from benchmarks.false_findings import Reads, entered_twice, outcome, sampled_twice
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.prepare import prepare
from tests.tables import as_frame, random_values

NOISE = as_frame(random_values(0, 24, 60, missing=0.05), np.arange(24) >= 12)


def together(table, **options):
    """The groups of several rows."""
    groups = prepare(table, StudyOptions("y", **options)).design.groups
    members = [np.flatnonzero(groups == g).tolist() for g in set(groups)]
    return sorted(rows for rows in members if len(rows) > 1)


def test_identical_samples_are_a_group():
    table = pl.concat([NOISE, NOISE[[3, 20, 3]]])
    assert together(table) == [[3, 24, 26], [20, 25]]
    assert "5 samples that have identical values" in prepare(table, StudyOptions("y")).notes[0].fact
    assert together(table[:, -9:]) == together(table)
    assert together(NOISE) == []


def test_empty_samples_are_no_group():
    values = random_values(0, 24, 60)
    values[:4] = [[0], [0], [-3], [-3]]
    assert together(as_frame(values, NOISE["y"])) == []


def test_repeats_are_seen_before_thinning():
    table = Reads()(np.random.default_rng(0))
    assert together(pl.concat([table, table[59]])) == [[59, 60]]
    assert together(pl.concat([table, table[59]]), depth="thin") == [[59, 60]]


def test_a_column_of_patients_makes_groups():
    people = ["a", "a", None, None, "NA", "NA", *"bcdefghijklmnopqr", "b"]
    assert together(NOISE.with_columns(patient_id=pl.Series(people))) == [[0, 1], [6, 23]]
    assert len(together(NOISE[:, -9:].with_columns(donor=np.arange(24) // 2))) == 12


@pytest.mark.parametrize("column", [pl.col("y"), pl.lit("P1")])
def test_a_column_that_names_nobody_makes_none(column):
    assert together(NOISE.with_columns(patient=column)) == []


def test_options_outrank_the_name_but_not_identical_values():
    table = NOISE.with_columns(patient=pl.Series([f"P{row % 12}" for row in range(24)]))
    assert together(table, strata="patient") == []
    table = pl.concat([table, table[0]]).with_columns(family=pl.Series([1, 1, *range(2, 25)]))
    assert together(table, groups="family") == [[0, 1, 24]]


@pytest.mark.parametrize("make", [sampled_twice, lambda random: entered_twice(random, 30)])
def test_repeats_give_no_finding(make):
    outcomes = [outcome(make(np.random.default_rng(seed)), seed) for seed in range(10)]
    assert outcomes.count("clean") >= 8


def test_patients_may_be_numbers_as_text_and_lists_name_nobody():
    codes = pl.Series([f"{row // 2:03}" for row in range(24)])
    assert len(together(NOISE.with_columns(patient=codes))) == 12
    assert together(NOISE.with_columns(patient=pl.lit(["a", "b"]))) == []
