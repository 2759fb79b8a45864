"""Mutual information as an expression."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
import polars as pl

from polars_tsp._checks import one_of
from polars_tsp._parallel import Runner
from polars_tsp.information.blocks import Codes
from polars_tsp.information.measures import Measure, measure
from polars_tsp.information.reading import read_categories, target_codes
from polars_tsp.pairs.expressions import as_expression
from polars_tsp.study.columns import choose_features
from polars_tsp.study.target import Task, infer_task, refuse_lookalike_labels, target_of, with_nulls


def score_expr(x: pl.Expr, y: str | pl.Expr, *, task: Task | None = None) -> pl.Expr:
    """The information between `x` and the target `y`, as `scores` gives it, under `x`'s name.

    In `group_by` each group is a table of its own, and one with a single class scores 0.

    >>> table = pl.DataFrame({"p": [True, True, False, False], "y": list("aabb")})
    >>> table.select(score_expr(pl.col("p"), "y")).item()
    0.6931471805599453
    """
    if task is not None:
        one_of("task", task, get_args(Task))

    inputs = [x, as_expression(y, "The target")]
    x_name, y_name = _name_for_errors(inputs[0], "feature"), _name_for_errors(inputs[1], "target")

    def score(columns: Sequence[pl.Series]) -> float:
        return _score(columns[0].alias(x_name), columns[1].alias(y_name), task)

    return pl.map_batches(inputs, score, return_dtype=pl.Float64, returns_scalar=True)


def _name_for_errors(column: pl.Expr, otherwise: str) -> str:
    """A group's columns come unnamed, and Series methods fail on a name that is like a pattern."""
    name = column.meta.output_name(raise_if_undetermined=False)
    return name if name and not name.startswith("^") else otherwise


def _score(feature: pl.Series, target: pl.Series, task: Task | None) -> float:
    table = feature.to_frame()
    choose_features(table, table.columns, categories=True)  # It refuses what can be no feature.
    target = with_nulls(target, target.name)
    known = target.drop_nulls()
    if known.n_unique() < 2:
        return 0.0
    rows = target.is_not_null().to_numpy()
    categories = read_categories(table, rows, Runner())
    return float(measure(Measure.JOINT, categories, _labels(known, task), None, Runner())[0])


def _labels(target: pl.Series, task: Task | None) -> Codes:
    """As in `scores`, but small classes are usual in a group, and raise no warning."""
    if (task or infer_task(target, target.name)) == "regression":
        return target_codes(target_of(target, "regression"))
    if target.dtype == pl.String:
        refuse_lookalike_labels(target.unique().sort(), target.name)
    return target.rank("dense").to_numpy().astype(np.int32) - 1
