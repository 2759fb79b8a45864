import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polars_tsp._core.parallel import Runner
from polars_tsp.search.driver import best_pairs, margins
from polars_tsp.search.information import Information
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.top_k import TopK
from tests.naive import search as naive
from tests.tables import random_labels, random_values, search_options, search_problems

DEFAULTS = {"k": 10, "disjoint": False, "both_orders": True, "tie_break": "margin"}


def search(values, labels, options, threads=1):
    runner, top_k = Runner(threads), TopK(**options)
    ranks = Ranks.of(values, runner)
    best = best_pairs(ranks, Information(labels[None]), top_k, runner)
    gaps = margins(ranks, labels, best, top_k, runner)
    return list(zip(best["a"], best["b"], best["score"], gaps, strict=True))


def assert_as_naive(values, labels, options, threads=1):
    expected = naive.best_pairs(values, labels.tolist(), **options)
    assert search(values, labels, options, threads) == [
        (a, b, pytest.approx(score, rel=0, abs=1e-11), gap) for a, b, score, gap in expected
    ]


@settings(max_examples=150)
@given(search_problems(), search_options, st.integers(1, 3))
def test_search_equals_its_naive_twin(data, options, threads):
    assert_as_naive(*data, options, threads)


@pytest.mark.parametrize("n_columns", [15, 17, 63, 64, 65, 130])
@pytest.mark.parametrize(("levels", "missing"), [(None, 0), (4, 0.1)])
def test_every_pair_is_met_across_tile_edges(n_columns, levels, missing):
    values = random_values(n_columns, 9, n_columns, levels=levels, missing=missing)
    assert_as_naive(values, random_labels(1, 9, 3), DEFAULTS | {"k": 10_000}, threads=2)


@pytest.mark.parametrize("disjoint", [False, True])
@pytest.mark.parametrize(("n_classes", "levels", "missing"), [(2, None, 0), (4, 6, 0.2)])
def test_sifting_by_the_floor_loses_nothing(disjoint, n_classes, levels, missing):
    values = random_values(5, 30, 700, levels=levels, missing=missing)
    labels = random_labels(5, 30, n_classes)
    every_pair = search(values, labels, DEFAULTS | {"k": 250_000})
    for threads in (1, 4):
        found = search(values, labels, DEFAULTS | {"disjoint": disjoint}, threads)
        assert found == naive.take(every_pair, 10, disjoint)


def test_classes_too_large_for_16_bit_counters():
    labels = (np.arange(70_000) < 2_000).astype(np.int16)
    values = random_values(2, 70_000, 3) + np.outer(1 - labels, [9, 0, 1])
    found = search(values, labels, DEFAULTS)
    assert len(found) == 3
    for a, b, score, _ in found:
        joint = np.histogram2d(values[:, a] >= values[:, b], labels, bins=2)[0] / len(labels)
        ratio = joint / np.outer(joint.sum(axis=1), joint.sum(axis=0))
        assert score == pytest.approx(np.sum(joint * np.log(ratio, where=joint > 0, out=ratio)))


@pytest.mark.parametrize("n_columns", [65_535, 65_537])
def test_widest_ranks_keep_their_order(n_columns):
    labels = np.array([0, 0, 1, 1, 0, 1], dtype=np.int16)
    values = np.tile(np.arange(n_columns, dtype=float), (6, 1))
    values[labels == 1, -2:] = values[labels == 1, :-3:-1]
    values[labels == 1, :2] = [1, 0]
    found = search(values, labels, DEFAULTS, threads=2)
    assert [pair[:2] for pair in found] == [(0, 1), (n_columns - 2, n_columns - 1)]
    assert found[0][2:] == found[1][2:] == (pytest.approx(np.log(2)), 2)


def test_equal_tables_score_equally_to_the_bit():
    labels = np.repeat(np.arange(3, dtype=np.int16), 7)
    flags = np.array([1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0]) - 0.5
    tables = [np.roll(sign * flags, shift) for sign in (1, -1) for shift in (0, 7, 14)]
    scores = {search(np.c_[column, np.zeros(21)], labels, DEFAULTS)[0][2] for column in tables}
    assert len(scores) == 1
