"""Paired studies with several samples of each patient and class."""

import numpy as np
import pytest

from polars_tsp import screen
from tests.tables import as_frame

DESIGNS = [{}, {"groups": "patient"}, {"strata": "patient"}]


def paired(seed, *, patients=10, sizes=(2, 2), shared=1.0, noise=1.0, effect=0.0):
    """The samples of one patient and class have a `shared` noise."""
    random = np.random.default_rng(seed)
    specimen = np.arange(2 * patients).repeat(np.tile(sizes, patients))
    values = random.normal(size=(patients, 60))[specimen // 2]
    values += shared * random.normal(size=(2 * patients, 60))[specimen]
    values += noise * random.normal(size=values.shape)
    values[:, 0] += effect * (specimen % 2 - 0.5)
    return as_frame(values, specimen % 2, patient=[f"P{each}" for each in specimen // 2])


def screened(table, nperm=39, **design):
    return screen(table, "y", k=1, nperm=nperm, seed=1, threads=1, **design)


def are_joined(result):
    return any("as replicates" in change for change in result.changes)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("sizes", "noise"), [((2, 2), 0.1), ((3, 3), 1.0), ((2, 4), 1.0)])
def test_replicates_make_no_finding(design, sizes, noise):
    tables = (paired(seed, sizes=sizes, noise=noise) for seed in range(12))
    assert sum(screened(table, **design).n_significant > 0 for table in tables) <= 3


@pytest.mark.parametrize("design", DESIGNS)
def test_a_true_effect_is_still_found(design):
    result = screened(paired(0, sizes=(3, 3), noise=2, effect=16), nperm=99, **design)
    assert are_joined(result)
    assert result.n_significant
    assert result.markers["gene"][0] == result.genes["gene"][0]


def test_the_patients_set_the_smallest_p_value():
    result = screened(paired(0, patients=4, sizes=(3, 3), effect=8), groups="patient")
    assert "only 16 arrangements" in result.finding


def test_each_class_keeps_equally_many():
    result = screened(paired(0, sizes=(2, 4), noise=2), groups="patient")
    assert result.features.group_by("patient", "y").len()["len"].to_list() == [2] * 20
    assert "20 were left out" in result.finding


def test_independent_samples_are_permuted_one_by_one():
    tables = (paired(seed, sizes=(3, 3), shared=0) for seed in range(20))
    assert sum(are_joined(screened(table, groups="patient")) for table in tables) <= 1


def test_a_case_keeps_its_matched_controls():
    table = paired(0, sizes=(3, 1), noise=2).rename({"patient": "set"})
    assert screened(table, strata="set").features.height == 40


def test_single_samples_of_one_class_are_not_said_to_be_compared():
    table = paired(0, patients=12, sizes=(1, 1))
    table = table.filter((np.arange(24) < 12) | (np.arange(24) % 2 == 1))
    assert "only the rest could be compared" in screened(table, strata="patient").finding
