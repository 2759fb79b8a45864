"""The short way to one labeling's neighbours must give what measuring every row gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polars_tsp.relief import nearby, permute, score
from tests.naive import relief as naive
from tests.relief.tables import k_option
from tests.tables import as_frame, random_labels, random_values


@pytest.fixture
def shortcuts(monkeypatch):
    """Whether each block of targets took the short way."""
    taken, nearby_distances = [], nearby.nearby_distances

    def record(*arguments):
        found = nearby_distances(*arguments)
        taken.append(found is not None)
        return found

    monkeypatch.setattr(nearby, "nearby_distances", record)
    return taken


@pytest.mark.parametrize("estimator", ["ReliefFequalK", "ReliefFdistance", "ReliefFmerit"])
def test_it_matches_the_naive_twin(shortcuts, estimator):
    values, labels = random_values(1, 131, 130), random_labels(1, 131, 3)
    ours = score(as_frame(values, labels), "y", estimator=estimator, **k_option(estimator, 3))
    expected = naive.scores(values.T.tolist(), [0] * 130, labels.tolist(), estimator, 3)
    assert ours["score"].to_list() == pytest.approx(expected, abs=1e-12)
    assert shortcuts == [True, True]


@settings(max_examples=60)
@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(100, 300), st.integers(2, 70)),
    levels=st.sampled_from([None, None, 3, 60]),
    ramp=st.sampled_from([(0.04, 0.1), (0, 1), (0.3, 0.305), (0, 0.004), (0.9, 1)]),
    ties=st.sampled_from(["corelearn", "shared"]),
)
def test_it_changes_no_bit(seed, shape, levels, ramp, ties):
    values = random_values(seed, *shape, levels=levels)
    # Rows that only the exact distance tells from duplicates, or that are duplicates.
    values[:2] = values[2:4] + np.ptp(values, axis=0) * ramp[0] * (1 + seed % 3 * 1e-4)
    values[:, -1] = values[:, -1] * 1e-3 + 1e9
    # Constant columns add to no distance, and make the table large enough for the short way.
    values = np.pad(values, [(0, 0), (0, 2**14 // shape[0])])
    table = as_frame(values, np.arange(shape[0]) % 3)
    options = {"estimator": "ReliefFequalK", "k_nearest_equal": 3, "ties": ties}
    options |= {"num_attr_proportion_equal": ramp[0], "num_attr_proportion_different": ramp[1]}
    # Permutations share one set of distances, so they measure every row.
    expected = permute(table, "y", nperm=2, **options).observed
    assert dict(score(table, "y", **options).rows()) == expected
