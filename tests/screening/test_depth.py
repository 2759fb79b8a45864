import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError
from polars_tsp.study.depth import thin
from tests.tables import as_frame

QUICK = {"k": 5, "nperm": 99, "seed": 1}
DEEP = np.arange(80) >= 40


def low_counts(seed, deeper=1.0):
    """No gene changes, and depth varies from sample to sample."""
    random = np.random.default_rng(seed)
    depths = random.lognormal(0, 0.2, 80) * np.where(DEEP, deeper, 1)
    counts = random.poisson(np.outer(depths, random.lognormal(-0.5, 1, 200)))
    return as_frame(counts, np.where(DEEP, "deep", "shallow"))


def count_findings(tables, **options):
    return sum(table.tsp.screen("y", **QUICK, **options).significant.height > 0 for table in tables)


@pytest.mark.parametrize("seed", range(10))
def test_unequal_depth_stops_the_screen(seed):
    with pytest.raises(InputError, match=r"""zero in 'shallow'.*depth="thin".*depth="keep\""""):
        low_counts(seed, deeper=2).tsp.screen("y", **QUICK)


@pytest.mark.parametrize("prior", [0, 0.5])
def test_normalising_does_not_hide_it(prior):
    table = low_counts(0, deeper=2)
    counts = table.drop("y").to_numpy()
    logged = as_frame(
        np.log1p(1e6 * (counts + prior) / counts.sum(axis=1, keepdims=True)), table["y"]
    )
    with pytest.raises(InputError, match="Sequencing depth"):
        logged.tsp.screen("y", **QUICK)
    with pytest.raises(InputError, match="needs raw counts"):
        logged.tsp.screen("y", depth="thin", **QUICK)


def test_equal_depth_is_left_alone():
    for seed in range(30):
        table = low_counts(seed).with_columns(g0=pl.col("g0") + pl.Series(9 * DEEP))
        assert "g0" in table.tsp.screen("y", **QUICK).significant.row(0)


@pytest.mark.parametrize("seed", range(5))
def test_genes_switched_on_in_one_class_are_not_taken_for_depth(seed):
    random = np.random.default_rng(seed)
    means = np.tile(random.lognormal(-0.5, 1, 200), (80, 1))
    means[:, :10] = np.where(DEEP, 9, 0.05)[:, None]
    assert as_frame(random.poisson(means), DEEP).tsp.screen("y", **QUICK).significant.height == 5


def test_depth_that_follows_the_strata_is_left_alone():
    labels = np.where(np.arange(80) % 5 == 0, ~DEEP, DEEP)
    table = low_counts(1, deeper=3).with_columns(batch="y", y=labels)
    with pytest.raises(InputError, match="Sequencing depth"):
        table.tsp.screen("y", **QUICK)
    assert table.tsp.screen("y", strata="batch", **QUICK).significant.is_empty()


def test_thinning_removes_the_false_findings():
    tables = [low_counts(seed, deeper=3) for seed in range(20)]
    assert count_findings(tables, depth="keep") >= 10
    assert count_findings(tables, depth="thin") <= 3


def test_thinning_is_seeded_and_only_removes_counts():
    table = low_counts(0, deeper=2)
    counts = table.drop("y").to_numpy().astype(float)
    counts[3, 5] = np.nan
    thinned, note = thin(counts, table.columns, seed=-4)
    assert set(np.nansum(thinned, axis=1)) == {np.nansum(counts, axis=1).min()}
    assert (thinned <= counts).sum() == counts.size - 1
    assert np.isnan(thinned[3, 5])
    assert f"{np.nansum(thinned[0]):.0f} counts" in note
    first, second = (table.tsp.screen("y", depth="thin", **QUICK) for _ in range(2))
    assert_frame_equal(first.summary, second.summary)


def test_an_empty_sample_cannot_set_the_depth():
    with pytest.raises(InputError, match="sample 2 has 0"):
        thin(np.array([[1.0, 2.0], [0.0, 0.0]]), ["a", "b"], seed=1)
