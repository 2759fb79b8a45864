import math

import pytest

from parity.corelearn_cases import CASES, ESTIMATORS, compare, differences
from parity.live import TOLERANCE, largest
from polars_tsp.relief import scoring
from polars_tsp.stats.r_random import RStream


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_scores_and_random_state_are_rs(case, monkeypatch):
    stream = RStream(case["seed"] or 0)
    if case["seed"] is not None:
        monkeypatch.setattr(scoring, "RStream", {case["seed"]: stream}.get)
    assert largest(differences(case)) <= TOLERANCE
    if case["seed"] is not None:
        assert stream.uniform() == case["expected"]["next_runif"]


def test_every_estimator_is_recorded():
    assert len(CASES) == 439
    assert {case["estimator"] for case in CASES} == set(ESTIMATORS)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [({"a": 1.0}, {"b": 1.0}), ([1.0], [1.0, 1.0]), (None, 0.0), (0.0, None)],
)
def test_a_mismatch_of_names_or_nulls_is_infinite(ours, theirs):
    assert compare(ours, theirs) == [math.inf]
