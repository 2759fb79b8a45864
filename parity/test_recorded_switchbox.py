import math

import pytest

from parity import switchbox_cases as recorded
from parity.live import TOLERANCE, largest


@pytest.mark.parametrize("case", recorded.CASES, ids=lambda case: case["name"])
def test_pairs_scores_statistics_and_predictions_are_switchboxs(case):
    assert largest(recorded.differences(case)) <= TOLERANCE


@pytest.mark.parametrize("name", recorded.SCORE_TABLES)
def test_every_pairs_score_is_switchboxs(name):
    gaps = recorded.score_differences(name)
    assert len(gaps) == 276
    assert largest(gaps) <= TOLERANCE


def test_k_is_chosen_by_the_rule_that_predicts():
    case = recorded.OTHER_K
    pairs = recorded.run(*recorded.read_tables(case["table"]))["pairs"]
    assert case["k"] == 10
    assert pairs["gene1"].to_list() == case["pairs"]["gene1"][:6]
    assert pairs["gene2"].to_list() == case["pairs"]["gene2"][:6]


def test_the_other_nine_cases_are_compared():
    assert len(recorded.CASES) == 9


@pytest.mark.parametrize("genes", [["g1"], ["g1", "g3"]])
def test_other_pairs_are_infinitely_far(genes):
    ours, theirs = {"pairs": {"gene1": genes}}, {"pairs": {"gene1": ["g1", "g2"]}}
    assert largest(recorded.compare(ours, theirs)) == math.inf
