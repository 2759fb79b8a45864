import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import TspWarning
from polars_tsp.relief import ESTIMATORS, permute, significance
from tests.relief.labelings import by_labeling, one_by_one
from tests.relief.tables import KINDS, make_table

NAN = np.nan


@pytest.mark.parametrize("ties", ["corelearn", "shared"])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("estimator", [name for name in ESTIMATORS if name != "ReliefFsmp"])
@pytest.mark.filterwarnings("ignore:(MyopicReliefF|MultiSURF) ignores 'ties'")
def test_each_labeling_scores_as_it_would_alone(estimator, missing, ties, block_cells):
    block_cells(20_000)  # Two to four labelings share their distances.
    table = make_table(1, 70, KINDS[1:], missing=missing, classes=0 if "RR" in estimator else 3)
    options = {"estimator": estimator, "ties": ties}
    ours = by_labeling(permute(table, "y", nperm=5, seed=3, **options))
    np.testing.assert_array_equal(ours, one_by_one(table, np.zeros(70, np.int32), 5, 3, **options))


@pytest.mark.filterwarnings("ignore:Left out")
def test_missing_targets_are_shuffled_with_the_rest():
    table = make_table(1, 40)
    table = table.with_columns(table["y"].scatter([0, 7, 9], None))
    with pytest.warns(TspWarning, match="Left out 3 of 40 rows"):
        ours = by_labeling(permute(table, "y", nperm=5, seed=3))
    np.testing.assert_array_equal(ours, one_by_one(table, np.zeros(40, np.int32), 5, 3))


def test_strata_are_shuffled_apart_and_are_no_feature():
    table, groups = make_table(1, 40), np.arange(40, dtype=np.int32) % 3
    result = permute(table.with_columns(batch=groups), "y", nperm=5, seed=3, strata="batch")
    np.testing.assert_array_equal(by_labeling(result), one_by_one(table, groups, 5, 3))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (make_table(1, 150), {}),
        (make_table(1, 150, classes=0), {}),
        (make_table(1, 150, missing=0.1), {}),
        (make_table(1, 150, ["boolean"] * 5), {"relief_iterations": 70}),
        (make_table(1, 150), {"estimator": "ReliefFsmp", "binary_evaluation": True}),
    ],
)
def test_threads_never_change_a_bit(table, options):
    one, *more = (
        by_labeling(permute(table, "y", nperm=9, seed=1, threads=threads, **options))
        for threads in (1, 2, 5)
    )
    for other in more:
        np.testing.assert_array_equal(other, one)


def test_options_are_plain_and_repeat_the_call():
    table = make_table(1, 30)
    first = permute(table, "y", nperm=3, estimator="ReliefFsmp", cost_matrix=np.eye(2)[::-1] * 2)
    again = permute(table, "y", **json.loads(json.dumps(first.options)))
    assert_frame_equal(again.permutations, first.permutations)
    assert again.options == first.options


def test_the_long_table_and_what_was_left_out(block_cells):
    block_cells(1)
    names = pl.Series([f"s{row}" for row in range(30)])
    table = make_table(1, 30, KINDS[:3]).with_columns(sample=names, empty=None, blank=NAN)
    result = permute(table, "y", nperm=2, exclude="x1")
    assert result.permutations.drop("value").rows() == [(1, "x0"), (2, "x0"), (1, "x2"), (2, "x2")]
    assert result.left_out == {
        "x1": "excluded",
        "sample": "identifier",
        "empty": "all missing",
        "blank": "all missing",
    }


@pytest.mark.parametrize("cells", [1, 1000])
def test_the_statistics_of_a_worked_example(cells, block_cells):
    block_cells(cells)
    scores = {
        "best": [4, 1, 2, 3],  # Studentised: 1.16, −1.16, −0.39, 0.39.
        "tied": [0.1 + 0.2, 0.3, 0, 0],  # 0.87, 0.87, −0.87, −0.87.
        "spike": [0, 0, 0, 100],  # −0.5, −0.5, −0.5, 1.5.
        "flat": [0.1 + 0.2, 0.3, 0.1 + 0.2, 0.3],
        "unscored": [NAN, 1, 2, 3],
    }
    summary = significance.summarise(list(scores), np.array(list(scores.values())))
    assert summary.row(0) == ("best", 4, 2, 1, 2, 0.25, 0.5)
    assert summary["p_value"].to_list() == [0.25, 0.5, 1, 1, 1]
    assert summary["p_adjusted"].to_list() == [0.5, 0.75, 1, 1, 1]
    assert summary["standardized"].is_null().to_list() == [False, False, False, True, True]


def test_a_perfect_feature_has_no_standardized_score_and_the_least_p_value():
    table = pl.DataFrame({"x": [True] * 10 + [False] * 10, "y": ["a"] * 10 + ["b"] * 10})
    result = permute(table, "y", nperm=49, seed=1, estimator="ReliefFequalK")
    assert (result.observed, result.standardized) == ({"x": 1}, {"x": None})
    assert result.summary.select("p_value", "p_adjusted").row(0) == (0.02, 0.02)


def test_noise_raises_a_false_alarm_about_as_often_as_promised():
    results = (permute(make_table(seed, 30), "y", nperm=19, seed=seed) for seed in range(300))
    assert 6 <= sum(result.summary["p_adjusted"].min() <= 0.05 for result in results) <= 26
