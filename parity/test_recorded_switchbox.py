import math

import pytest

from parity import switchbox_cases as recorded
from parity.live import TOLERANCE, largest


@pytest.mark.parametrize("case", recorded.CASES, ids=lambda case: case["name"])
def test_pairs_scores_statistics_and_predictions_are_switchboxs(case):
    assert largest(recorded.differences(case)) <= TOLERANCE


def test_k_is_chosen_by_the_rule_that_predicts():
    case = recorded.OTHER_K
    pairs = recorded.run(*recorded.read_tables(case["table"]), k=range(2, 11))["pairs"]
    assert case["k"] == 10
    assert pairs["gene1"].to_list() == case["pairs"]["gene1"][:6]
    assert pairs["gene2"].to_list() == case["pairs"]["gene2"][:6]


@pytest.mark.parametrize("case", recorded.CASES[:9], ids=lambda case: case["name"])
def test_predict_withholds_only_the_calls_on_equal_genes(case):
    training, new = recorded.read_tables(case["table"])
    fitted = recorded.fit(training, k=case["krange"])
    calls = zip(new[fitted.genes].rows(), case["samples"]["prediction"], strict=True)
    expected = [call if len(set(values)) > 1 else None for values, call in calls]
    assert fitted.predict(new)["prediction"].to_list() == expected


def test_nine_models_and_every_pair_of_two_tables_are_compared():
    assert [case["function"] for case in recorded.CASES].count(recorded.TRAIN) == 9
    scored = [case for case in recorded.CASES if case["function"] == recorded.SCORE]
    assert [len(recorded.differences(case)) for case in scored] == [276, 276]


@pytest.mark.parametrize("genes", [["g1"], ["g1", "g3"]])
def test_other_pairs_are_infinitely_far(genes):
    ours, theirs = {"pairs": {"gene1": genes}}, {"pairs": {"gene1": ["g1", "g2"]}}
    assert largest(recorded.compare(ours, theirs)) == math.inf
