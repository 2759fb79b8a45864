"""Labelings that share their known distances must score as if each had been measured anew."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polars_tsp.relief import gaps, permute
from tests.naive import relief as naive
from tests.relief.labelings import by_labeling, one_by_one
from tests.relief.tables import k_option
from tests.tables import as_frame, random_labels, random_values


@pytest.fixture
def doubts(monkeypatch):
    """Whether each target had to be measured anew."""
    found, list_distinct = [], gaps.list_distinct

    def record(*arguments):
        doubtful = list_distinct(*arguments)
        found.extend(doubtful)
        return doubtful

    monkeypatch.setattr(gaps, "list_distinct", record)
    return found


@pytest.mark.parametrize("estimator", ["ReliefFequalK", "ReliefFexpRank"])
def test_it_matches_the_naive_twin(doubts, estimator):
    values, labels = random_values(1, 101, 45, missing=0.1), random_labels(1, 101, 3)
    ours = permute(
        as_frame(values, labels), "y", nperm=2, estimator=estimator, **k_option(estimator, 4)
    )
    expected = naive.scores(
        np.where(np.isnan(values), None, values).T.tolist(), [0] * 45, labels.tolist(), estimator, 4
    )
    assert list(ours.observed.values()) == pytest.approx(expected, abs=1e-12)
    assert doubts == [False] * 303


def test_where_most_rows_tie_it_is_given_up(doubts):
    values = random_values(1, 100, 4, levels=2, missing=0.02)
    permute(as_frame(values, np.arange(100) % 2), "y", nperm=9, seed=1, threads=1)
    assert doubts == [True] * 100


@settings(max_examples=80)
@given(
    seed=st.integers(0, 2**31 - 1),
    n_rows=st.integers(12, 200),
    n_columns=st.integers(3, 70),
    levels=st.sampled_from([None, None, 2, 30]),
    missing=st.sampled_from([0.003, 0.05, 0.2]),
    classes=st.integers(2, 4),
    k=st.sampled_from([1, 3, 10, 70]),
    ties=st.sampled_from(["corelearn", "shared"]),
)
def test_it_changes_no_bit(seed, n_rows, n_columns, levels, missing, classes, k, ties):
    values = random_values(seed, n_rows, n_columns, levels=levels, missing=missing)
    values[0], values[1] = 0, 1
    values[2:4] = values[4:6]
    table = as_frame(values, np.arange(n_rows) % classes)
    options = {"estimator": "ReliefFexpRank", "k_nearest_exp_rank": k, "ties": ties}
    ours = by_labeling(permute(table, "y", nperm=2, seed=seed, **options))
    expected = one_by_one(table, np.zeros(n_rows, np.int32), 2, seed, **options)
    np.testing.assert_array_equal(ours, expected)
