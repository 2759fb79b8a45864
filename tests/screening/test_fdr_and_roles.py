from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.designs import DESIGNS
from benchmarks.discoveries import one_gene, shared_noise
from polars_tsp import OptionError, rank, screen
from tests.naive import search as naive
from tests.tables import as_frame


def planted(rows, genes, shift, seed=0):
    labels, values = np.arange(rows) % 2, np.random.default_rng(seed).normal(size=(rows, genes))
    values[:, :4] += np.outer(labels - 0.5, [shift, -shift] * 2)
    return values, labels


def test_the_rate_equals_its_naive_twin_where_all_is_counted():
    values, labels = planted(9, 11, 4)
    result = screen(as_frame(values, labels.astype(str)), "y", k=55, disjoint=False, relief=False)

    def keys(labels):
        pairs = naive.best_pairs(values, labels, 55, both_orders=True)
        return [(round(score, 9), margin) for _, _, score, margin in pairs]

    null = [keys([int(row in rows) for row in range(9)]) for rows in combinations(range(9), 4)]
    real, adjusted = keys(labels.tolist()), result.summary["mi_p_adjusted"].to_numpy()
    expected = [np.mean([sum(other >= key for other in each) for each in null]) for key in real]
    rates = np.minimum(np.divide(expected, [sum(o >= key for o in real) for key in real]), adjusted)
    rates = np.maximum.accumulate(rates).clip(adjusted[0])
    assert result.summary["fdr"].to_numpy() == pytest.approx(rates, rel=0.02)


@pytest.mark.parametrize("design", ["classes", "four classes, age", "survival, all together"])
def test_the_list_at_a_rate_is_the_top_of_the_summary(design, tmp_path):
    study = DESIGNS[design](np.random.default_rng(1))
    options = study.options | {"k": 1500, "disjoint": False, "relief": False}
    result = screen(study.table(2), "y", nperm=99, seed=1, **options)
    listed = result.all_significant(fdr=0.05)
    assert result.n_significant < listed.height < 1500
    assert listed.equals(result.summary.filter(pl.col("fdr") <= 0.05)[listed.columns])
    assert result.summary["fdr"].is_sorted()
    assert (result.summary["fdr"] <= result.summary["mi_p_adjusted"]).all()
    result.write_significant(tmp_path / "fdr.parquet", fdr=0.05)
    assert pl.read_parquet(tmp_path / "fdr.parquet").equals(listed)


def test_a_sample_of_pairs_estimates_the_rate_of_all():
    """Sorted columns make neighbours swap far more often than other pairs do."""
    values, labels = planted(40, 700, 2)
    frame = as_frame(values + np.linspace(0, 8, 700), labels.astype(str))
    result = screen(frame, "y", k=1, nperm=199, seed=1, relief=False, tie_break="order")
    listed = result.all_significant(fdr=0.2)
    shuffled = (frame.with_columns(pl.col("y").shuffle(seed)) for seed in range(40))
    counts = [(rank(each, "y", k=3000)["mi"] >= listed["mi"][-1]).sum() for each in shuffled]
    assert np.mean(counts) / listed.height == pytest.approx(listed["fdr"][-1], rel=0.2)


def test_noise_has_no_list_and_a_rate_must_be_a_share():
    values, labels = planted(30, 60, 0)
    result = screen(as_frame(values, labels.astype(str)), "y", nperm=99, seed=1)
    assert result.all_significant(fdr=0.05).is_empty()
    assert result.genes["role"].null_count() == 60
    with pytest.raises(OptionError, match=r"fdr.* at most 1"):
        result.all_significant(fdr=5)


def test_a_genes_own_p_value_is_max_t_over_all_arrangements():
    values, labels = planted(9, 14, 4)
    genes = screen(as_frame(values, labels.astype(str)), "y", relief=False).genes
    ranks = stats.rankdata(values, axis=1).T

    def squares(labels):
        return np.corrcoef(ranks, labels)[-1, :-1] ** 2

    null = [squares(np.isin(range(9), rows)).max() for rows in combinations(range(9), 4)]
    for gene, p_value, role, n_pairs in genes["gene", "own_p_adjusted", "role", "n_pairs"].rows():
        assert p_value == pytest.approx(np.mean(null >= squares(labels)[int(gene[1:])] - 1e-9))
        assert role == ("marker" if p_value <= 0.05 else "reference" if n_pairs else None)
    assert set(genes["role"]) == {"marker", "reference"}


def test_pair_adds_p_is_the_weaker_slope_of_a_regression_on_both_genes():
    values, labels = planted(80, 12, 1.5)
    result = screen(as_frame(values, labels.astype(str)), "y", k=66, disjoint=False, seed=1)
    scores = stats.norm.ppf((stats.rankdata(stats.rankdata(values, axis=1), axis=0) - 0.5) / 80)
    columns = "a", "b", "mi_p_adjusted", "pair_adds_p"
    for a, b, least, found in result.summary[columns].rows():
        x = np.column_stack([scores[:, int(a[1:])], scores[:, int(b[1:])], np.ones(80)])
        slopes, squares, *_ = np.linalg.lstsq(x, labels)
        t = slopes[:2] / np.sqrt(squares / 77 * np.linalg.inv(x.T @ x).diagonal()[:2])
        p_value = 2 * stats.t.sf(np.abs(t).min(), 77) * 66 if t.prod() < 0 else 1
        assert found == pytest.approx(np.clip(p_value, least, 1))
    assert result.summary["pair_adds_p"].is_between(0.002, 0.9).any()


@pytest.mark.parametrize("design", ["classes, age", "amounts", "survival"])
def test_a_pair_adds_where_it_cancels_noise_and_not_beside_one_marker(design):
    adds, alone = one_gene(design, 4)
    assert (adds, shared_noise(design, 3)) == (0, 1)
    assert alone >= 0.75


@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize(("width", "moved"), [(4, 1), (8, 1), (16, 3)])
def test_genes_that_a_marker_passes_are_no_markers(width, moved, missing):
    random, y, exact = np.random.default_rng(width), np.arange(200) % 2, 0
    for _ in range(5):
        values = random.normal(size=(200, width))
        values[:, :moved] += 3 * (y[:, None] - 0.5)
        values[random.random(values.shape) < missing] = np.nan
        result = screen(as_frame(values, y), "y", nperm=39, seed=1, relief=False, depth="keep")
        exact += set(result.markers["gene"]) == {f"g{gene}" for gene in range(moved)}
    assert exact >= 4
