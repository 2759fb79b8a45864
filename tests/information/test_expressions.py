import math

import numpy as np
import polars as pl
import pytest

from polars_tsp import InputError
from polars_tsp.information import score_expr, scores


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    real = rng.normal(size=90)
    return pl.DataFrame(
        {
            "real": np.where(rng.random(90) < 0.1, np.nan, real),
            "flag": real > 0,
            "count": rng.poisson(9, 90),
            "word": rng.choice(["u", "v", "w"], 90),
            "amount": real + rng.normal(size=90),
            "level": np.arange(90.0) % 5,
            "batch": np.arange(90) // 45,
        }
    )


@pytest.mark.parametrize("target", ["word", "amount", "flag", "level"])
def test_agrees_with_scores_on_the_table_and_in_groups(table, target):
    information = score_expr(pl.exclude(target, "batch"), target)
    expected = scores(table, target, exclude="batch")
    assert table.select(information).row(0, named=True) == dict(expected.rows())
    grouped = table.lazy().group_by("batch").agg(information).sort("batch").drop("batch").collect()
    assert grouped.rows() == [
        tuple(scores(part, target, exclude="batch")["score"])
        for part in table.partition_by("batch")
    ]


def test_a_group_with_one_class_or_none_scores_0():
    table = pl.DataFrame(
        {"g": [0, 0, 0, 1, 1, 2], "x": [1, 2, 3, 1, 2, 1], "y": ["a", "b", None, "a", "a", None]}
    )
    result = table.group_by("g", maintain_order=True).agg(score_expr(pl.col("x"), pl.col("y")))
    assert result["x"].to_list() == [math.log(2), 0, 0]


def test_an_ambiguous_target_needs_a_task(table):
    table = table.with_columns(count=pl.int_range(pl.len()) % 11)
    with pytest.raises(InputError, match="task="):
        table.select(score_expr(pl.col("flag"), "count"))
    result = table.select(score_expr(pl.col("flag"), "count", task="regression"))
    assert result.item() == scores(table, "count", "flag", task="regression").item(0, "score")


def test_text_cannot_be_a_regression_target(table):
    with pytest.raises(InputError, match="numeric target"):
        table.select(score_expr(pl.col("flag"), "word", task="regression"))


def test_any_column_name_works():
    table = pl.DataFrame({"^x.*$": list("uvuv"), "^y.*$": list("abab")})
    assert table.select(score_expr(pl.first(), "^y.*$")).item() == math.log(2)


@pytest.mark.parametrize("feature", ["real", "flag", "count", "word"])
@pytest.mark.parametrize("target", ["level", "amount"])
def test_groups_with_like_targets_in_any_order_score_as_alone(table, feature, target):
    rng = np.random.default_rng(1)
    groups = [
        table.with_columns(table[feature].gather(rng.permutation(90)), group=group)[:size]
        for group, size in enumerate([90, 90, 70, 90, 70, 40])
    ]
    long = pl.concat(groups).sample(fraction=1, shuffle=True, seed=1)
    found = long.group_by("group").agg(score_expr(pl.col(feature), target)).sort("group")
    assert found[feature].to_list() == [scores(g, target, feature).item(0, 1) for g in groups]
    windowed = long.select("group", score_expr(pl.col(feature), target).over("group"))
    assert windowed.unique().sort("group").equals(found)


def test_no_rows_and_groups_that_a_filter_empties(table):
    assert table.clear().select(score_expr(pl.col("real"), "word")).item() == 0
    x, y = (pl.col(name).filter(pl.col("batch") == 1) for name in ("real", "word"))
    found = table.group_by("batch").agg(score_expr(x, y)).sort("batch")["real"]
    assert found.to_list() == [0, scores(table[45:], "word", "real").item(0, 1)]


def test_a_shorter_target_is_refused(table):
    with pytest.raises(InputError, match="differ in length"):
        table.select(score_expr(pl.col("real"), pl.col("word").head(50)))
