import math

import polars as pl
import pytest

from polars_tsp import InputError, LimitError, OptionError, TspWarning
from polars_tsp._core import limits
from polars_tsp.relief import ReliefOptions, permute, score
from tests.relief.tables import make_table

TABLE = make_table(1, 30)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "Gini"}, "impurity.*'ReliefFequalK'.*'RReliefFsqrDistance'"),
        ({"estimator": "relieffequalk"}, "Did you mean 'ReliefFequalK'"),
        ({"estimator": ["Relief"]}, "estimator must be one of"),
        ({"estimator": "Relief", "task": "regression"}, "is for classification"),
        ({"estimator": "Relief", "task": "classes"}, "task must be one of"),
        ({"ties": "share"}, "Did you mean 'shared'"),
        ({"kNearestEqual": 3}, "Did you mean 'k_nearest_equal'"),
        ({"zzz": 3}, "no option 'zzz'.*'relief_iterations'"),
        ({"k_nearest_exp_rank": 2.7}, "whole number of at least 0"),
        ({"relief_iterations": -3}, "at least -2"),
        ({"quotient_exp_rank_distance": math.nan}, "above 0"),
        ({"num_attr_proportion_equal": 2}, "at least 0 and at most 1"),
        ({"num_attr_proportion_different": 0}, "num_attr_proportion_different must be .* above 0"),
        ({"binary_evaluation": "no"}, "True or False"),
        ({"cost_matrix": [[0, 1], [1]]}, "2 rows of 2 numbers.*'0', '1'"),
        ({"cost_matrix": [[0, -1], [1, 0]]}, "at least 0"),
        ({"cost_matrix": [[1, 0], [0, 1]]}, "one above 0"),
        ({"nperm": 1}, "nperm must be a whole number of at least 2"),
        ({"seed": 1.5}, "seed must be"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(OptionError, match=message):
        permute(TABLE, "y", **options)


@pytest.mark.parametrize("name", ReliefOptions().as_dict())
def test_every_option_is_checked(name):
    with pytest.raises(OptionError, match=f"^{name} must"):
        score(TABLE, "y", **{name: "many"})


@pytest.mark.parametrize(
    "options",
    [
        {"k_nearest_equal": 3},
        {"cost_matrix": [[0, 1], [2, 0]]},
        {"discretization_sample": 3},
        {"relief_iterations": 5, "estimator": "MyopicReliefF"},
        {"ties": "shared", "estimator": "MyopicReliefF"},
    ],
)
def test_an_ignored_option_is_a_warning_and_changes_nothing(options):
    with pytest.warns(TspWarning, match=f"ignores {next(iter(options))!r}"):
        warned = score(TABLE, "y", **options)
    assert warned.equals(score(TABLE, "y", estimator=options.get("estimator")))


@pytest.mark.parametrize("cells", [[math.inf], [-math.inf], [math.inf] * 30, [1e308, -1e308]])
def test_an_infinite_range_is_refused(cells):
    table = TABLE.with_columns(TABLE["x0"].clone().scatter(range(len(cells)), cells))
    with pytest.raises(InputError, match=r"'x0' holds .* in row 1,"):
        score(table, "y")


def test_a_table_without_a_usable_feature_is_refused():
    with pytest.raises(InputError, match=r"found none.*all missing"):
        score(TABLE.select("y", x=pl.lit(None, pl.Float64)), "y")


def test_work_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**7)
    with pytest.raises(LimitError, match="Lower nperm"):
        permute(TABLE, "y", nperm=1_000_000)
    with pytest.raises(LimitError, match="Lower discretization_sample"):
        score(make_table(1, 2000), "y", binary_evaluation=True, discretization_sample=0)


def test_costs_over_classes_that_r_would_sort_otherwise_get_a_warning():
    table = pl.DataFrame({"x": range(8), "y": ["adj", "Normal"] * 4})
    with pytest.warns(TspWarning, match="'Normal', 'adj', with capitals first"):
        score(table, "y", estimator="ReliefFexpC", cost_matrix=[[0, 1], [5, 0]])


def test_rs_name_for_threads_is_recognised():
    with pytest.raises(OptionError, match="Did you mean 'threads'"):
        score(pl.DataFrame({"x": range(8), "y": [0, 1] * 4}), "y", maxThreads=2)
