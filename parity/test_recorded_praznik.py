import math
from typing import get_args

import pytest

from parity import live
from parity.praznik_cases import CASES, differences
from polars_tsp.information import Method


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_result_is_rs(case):
    gaps = differences(case)
    assert gaps
    assert live.largest(gaps) <= 1e-9


def test_every_function_is_recorded():
    assert len(CASES) == 86
    others = {"tspTransform", "miScores", "pairScores", "chain"}
    assert {case["function"] for case in CASES} == {*get_args(Method), *others}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"a": 1.0, "b": 1.0}, {"b": 1.0, "a": 1.0}),
        ({}, {"a": 0.0}),
        ({"a": None}, {"a": 0.0}),
        ({"a": 0.0}, {"a": math.nan}),
        ({"a": 0.0, "b": math.nan}, {"a": 0.0, "b": 0.0}),
    ],
)
def test_a_mismatch_of_names_order_or_nulls_is_infinite(ours, theirs):
    assert live.largest(live.differences(ours, theirs)) == math.inf
