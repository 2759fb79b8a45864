import numpy as np
import polars as pl
import pytest

from polars_tsp import rank, screen
from tests.naive import adjusted as naive_adjusted
from tests.naive import search as naive
from tests.tables import as_frame, random_values

LABELS = np.arange(45) % 3


@pytest.fixture(scope="module")
def values():
    values = random_values(4, 45, 16, levels=6, missing=0.03)
    values[:, :3] += 7 * (LABELS[:, None] == np.arange(3)) * [1, 1, 0.5]
    values[:, :3] -= 3
    return values


@pytest.fixture(scope="module")
def table(values):
    return as_frame(values, [f"c{label}" for label in LABELS])


def best_permuted(result):
    scores = result.best_permuted("mi")
    return [(round(s, 9), margin) for s, margin in zip(scores, result.test.null.imag, strict=True)]


def adjusted_p(null, score, margin):
    return (1 + sum(best >= (round(score, 9), margin) for best in null)) / (1 + len(null))


def holding(result, scored):
    """Those of (a, b, score, margin) whose adjusted p-value is at most 0.05."""
    null = best_permuted(result)
    return [pair for pair in scored if adjusted_p(null, *pair[2:]) <= 0.05]


@pytest.mark.parametrize(("k", "disjoint", "cells"), [(5, True, 2**22), (70, False, 16)])
def test_all_pairs_and_genes_equal_their_naive_twins(
    values, table, block_cells, k, disjoint, cells
):
    block_cells(cells)
    result = screen(table, "y", k=k, disjoint=disjoint, nperm=99, seed=1)
    expected = holding(result, naive.best_pairs(values, LABELS.tolist(), 999, both_orders=True))
    assert result.n_significant == len(expected) > 20
    assert result.all_significant().select("a", "b", "mi").rows() == [
        (f"g{a}", f"g{b}", pytest.approx(score)) for a, b, score, _ in expected
    ]
    assert result.significant["pair"].is_in(result.all_significant()["pair"].implode()).all()
    ranks = np.array([naive.average_ranks(list(row)) for row in values], dtype=float)
    residuals, ones = LABELS[:, None] == [0, 1], np.ones(45)
    for row in result.genes.iter_rows(named=True):
        gene = int(row["gene"][1:])
        own = sorted((-round(s, 11), a + b - gene) for a, b, s, _ in expected if gene in (a, b))
        assert (row["n_pairs"], row["partner"]) == (len(own), f"g{own[0][1]}" if own else None)
        means = [np.nanmean(ranks[label == LABELS, gene]) for label in range(3)]
        assert row["direction"] == f"c{np.argmax(means)}"
        score = naive_adjusted.score(ranks[:, gene], residuals * 1.0, ones, ones[:, None], ones)
        assert row["own_score"] == pytest.approx(score)


def test_under_a_design_they_are_the_top_of_the_ranking(table, tmp_path):
    frame, design = table.with_columns(batch=pl.int_range(45) % 2), {"strata": "batch"}
    result = screen(frame, "y", k=1, nperm=99, seed=1, **design)
    every_pair = rank(frame, "y", k=999, both_orders=True, **design).drop("pair").rows()
    expected = [pair[:3] for pair in holding(result, every_pair)]
    assert result.all_significant().select("a", "b", "mi").rows() == expected
    result.write_significant(tmp_path / "all [1].parquet")
    assert pl.read_parquet(tmp_path / "all [1].parquet", glob=False).equals(
        result.all_significant()
    )


def test_too_few_permutations_let_none_hold_up(table, tmp_path):
    result = screen(table, "y", nperm=18, seed=1)
    result.write_significant(tmp_path / "none.parquet")
    assert result.n_significant == pl.read_parquet(tmp_path / "none.parquet").height == 0
    assert screen(table, "y", nperm=19, seed=1).n_significant > 0


def test_shares_and_favours_follow_their_definitions(values, table):
    result = screen(table, "y", k=40, disjoint=False, nperm=19, seed=1)
    for row in result.summary.iter_rows(named=True):
        signs = np.sign(values[:, int(row["a"][1:])] - values[:, int(row["b"][1:])])
        by_class = [signs[(label == LABELS) & ~np.isnan(signs)] for label in range(3)]
        assert row["favours"] == f"c{np.argmax([some.mean() for some in by_class])}"
        assert [row[f"share_c{label}"] for label in range(3)] == [(s > 0).mean() for s in by_class]
        assert row["share_tied"] == (np.concatenate(by_class) == 0).mean()
        assert row["holds_up"] == (row["mi_p_adjusted"] <= 0.05)


def test_ties_favour_nobody_and_a_pair_marks_the_class_that_it_sets_apart():
    columns = {"a": [0] * 9 + [5] * 7 + [1] * 11, "b": [0] * 9 + [3] * 18}
    table = pl.DataFrame(columns | {"y": ["off"] * 9 + ["high"] * 9 + ["low"] * 9})
    best = screen(table, "y", both_orders=False, nperm=19, relief=False).summary.row(0, named=True)
    assert (best["favours"], best["marks"]) == ("high", "low")
    assert best["effect"] == pytest.approx(0.5 * 2.5 / (16.5 * 9.5))


def test_favours_is_not_misled_by_batches():
    counts = {("x", "p", 1): 36, ("x", "p", 0): 4, ("x", "q", 1): 10}
    counts |= {("z", "p", 0): 10, ("z", "q", 1): 12, ("z", "q", 0): 28}
    rows = [(*cell, 0.5) for cell, count in counts.items() for _ in range(count)]
    table = pl.DataFrame(rows, ["batch", "y", "a", "b"], orient="row")
    table = table.with_columns(pl.col("b") + pl.int_range(100) / 1000)
    pooled, within = (screen(table, "y", strata=s, nperm=19, relief=False) for s in (None, "batch"))
    assert (pooled.summary["favours"][0], within.summary["favours"][0]) == ("p", "q")


def test_per_class_gives_each_class_its_own_list_under_one_null(table):
    result = screen(table, "y", k=2, per_class=True, nperm=99, seed=1)
    nulls = []
    for label in ("c0", "c1", "c2"):
        alone = screen(
            table.with_columns(pl.col("y") == label), "y", k=2, nperm=99, seed=1, relief=False
        )
        own = result.summary.filter(marks=label)
        assert own["pair", "mi", "margin"].equals(alone.summary["pair", "mi", "margin"])
        nulls.append(best_permuted(alone))
    null = [max(each) for each in zip(*nulls, strict=True)]
    expected = [adjusted_p(null, *pair) for pair in result.summary["mi", "margin"].rows()]
    assert result.summary["mi_p_adjusted"].to_list() == expected
    assert set(result.summary["marks"][:3]) == set(result.all_significant()["marks"])


def test_relief_covers_the_best_50_pairs_and_decides_nothing(table):
    options = {"disjoint": False, "nperm": 30, "seed": 1}
    many, fifty = (screen(table, "y", k=k, **options) for k in (70, 50))
    assert many.summary[:50].equals(fifty.summary)
    assert many.summary["relief"][50:].null_count() == 20
    without = screen(table, "y", k=70, relief=False, **options).summary
    assert without["mi_p_adjusted"].equals(many.summary["mi_p_adjusted"])
    assert without["relief"].null_count() == 70
