"""Mutual information as an expression."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import one_of
from polars_tsp._core.errors import InputError
from polars_tsp.data.columns import choose_features
from polars_tsp.data.options import Task
from polars_tsp.information.blocks import BitBlock, CategoryBlock
from polars_tsp.information.reading import (
    code_values,
    group_codes,
    kind_of,
    read_block,
)
from polars_tsp.information.terms import Term, evaluator
from polars_tsp.pairs.expressions import as_expression
from polars_tsp.study.outcomes.reading import with_nulls


def score_expr(x: pl.Expr, y: str | pl.Expr, *, task: Task | None = None) -> pl.Expr:
    """The information between `x` and the target `y`, as `scores` gives it, under `x`'s name.

    In `group_by` each group is a table of its own, and one with a single class scores 0.

    >>> table = pl.DataFrame({"p": [True, True, False, False], "y": list("aabb")})
    >>> table.select(score_expr(pl.col("p"), "y")).item()
    0.6931471805599453
    """
    if task is not None:
        one_of("task", task, get_args(Task))
    y = as_expression(y, "The target")
    scorer = _Scorer(_name_for_errors(x, "feature"), _name_for_errors(y, "target"), task)
    # As lists, all groups of a column arrive in one call.
    return pl.map_batches([x.implode(), y.implode()], scorer, pl.Float64, is_elementwise=True)


def _name_for_errors(column: pl.Expr, otherwise: str) -> str:
    """A group's columns come unnamed, and Series methods fail on a name that is like a pattern."""
    name = column.meta.output_name(raise_if_undetermined=False)
    return name if name and not name.startswith("^") else otherwise


class _Known(NamedTuple):
    target: pl.Series
    rows: NDArray[np.intp]
    """Those that have a value."""
    score: Callable[[CategoryBlock], NDArray[np.float64]] | None
    """None if they all have the same."""


@dataclass(eq=False)
class _Scorer:
    x_name: str
    y_name: str
    task: Task | None
    last: _Known | None = None
    """The next column is likely to have the same target."""

    def __call__(self, lists: Sequence[pl.Series]) -> pl.Series:
        scores = np.zeros(len(lists[0]))
        for groups, cells, target in _by_target(*lists):
            if not cells.dtype.is_numeric():  # This refuses what can be no feature.
                choose_features(cells.to_frame(self.x_name), [self.x_name], categories=True)
            _, rows, score = self._read(target)
            if score:
                if len(scores) > 1:
                    rows = rows + len(target) * np.arange(len(groups))[:, None]
                scores[groups] = score(self._block(cells, rows))[0]
        return pl.Series(scores)

    def _block(self, cells: pl.Series, rows: NDArray[np.intp]) -> CategoryBlock:
        names = [self.x_name]
        if type(cells.dtype) is pl.Float64:  # Making a frame would double the cost of a gene.
            return BitBlock.of(code_values(cells.to_numpy()[None], names, np.zeros(1, bool), rows))
        return read_block(cells.to_frame(*names), names, np.array([kind_of(cells.dtype)]), rows)

    def _read(self, target: pl.Series) -> _Known:
        if not (last := self.last) or not last.target.equals(target, check_dtypes=True):
            column, score = with_nulls(target.alias(self.y_name), self.y_name), None
            if (known := column.drop_nulls()).n_unique() > 1:
                score = evaluator(Term.JOINT, group_codes(known, self.task), None)
            last = self.last = _Known(target, np.flatnonzero(column.is_not_null()), score)
        return last


def _by_target(
    x: pl.Series, y: pl.Series
) -> Iterator[tuple[NDArray[np.integer], pl.Series, pl.Series]]:
    """The groups whose targets are the same but for their order, their cells, and that target."""
    if len(x) == 1:
        if len(cells := x[0]) != len(target := y[0]):
            raise InputError("The feature and the target differ in length. Filter both alike.")
        yield np.zeros(1, np.intp), cells, target
        return
    groups = (
        pl.DataFrame({"x": x, "y": y}).with_row_index("group").filter(pl.col("y").list.len() > 0)
    )
    rows = groups.explode("x", "y", empty_as_null=False).group_by("group")
    for _, alike in rows.agg(pl.col("x", "y").sort_by("y")).group_by("y"):
        yield alike["group"].to_numpy(), alike["x"].explode(empty_as_null=False), alike["y"][0]
