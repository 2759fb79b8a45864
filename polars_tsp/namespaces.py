"""`df.tsp`, `df.mi` and `df.relief`, and the expression namespaces. They only forward."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, Generic, ParamSpec, TypeVar

import polars as pl

from polars_tsp import chaining, information, pairs, relief, screening
from polars_tsp.data.dataset import Source
from polars_tsp.data.options import Task

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
AnyFrame = TypeVar("AnyFrame", bound=Source, covariant=True)


class _FrameNamespace(Generic[AnyFrame]):
    def __init__(self, frame: AnyFrame) -> None:
        self._frame: AnyFrame = frame


def _method(
    function: Callable[Concatenate[AnyFrame, Arguments], Result],
) -> Callable[Concatenate[_FrameNamespace[AnyFrame], Arguments], Result]:
    """`function` as a method, with its signature, types and help text."""

    @wraps(function)
    def method(
        self: _FrameNamespace[AnyFrame], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return function(self._frame, *args, **kwargs)

    return method


class TspNamespace(_FrameNamespace[AnyFrame]):
    """`df.tsp`: pairs of features."""

    with_roles = _method(chaining.with_roles)
    rank = _method(screening.rank)
    screen = _method(screening.screen)
    transform = _method(pairs.transform)
    keep_best = _method(chaining.keep_best_pairs)
    kendall = _method(pairs.kendall)
    kendall_inverse = _method(pairs.kendall_inverse)


class MiNamespace(_FrameNamespace[AnyFrame]):
    """`df.mi`: mutual information with a target."""

    scores = _method(information.scores)
    select = _method(information.select)
    keep_best = _method(chaining.keep_informative)
    matrix = _method(information.matrix)
    bin = _method(information.bin)


class ReliefNamespace(_FrameNamespace[AnyFrame]):
    """`df.relief`: Relief scores and their permutation test."""

    score = _method(relief.score)
    permute = _method(relief.permute)
    keep_best = _method(chaining.keep_relevant)


class TspExpressions:
    """`pl.col(...).tsp`."""

    def __init__(self, expr: pl.Expr) -> None:
        self._expr = expr

    def ge(self, other: str | pl.Expr) -> pl.Expr:
        """Whether this is at least `other`; null where either is null or NaN."""
        return pairs.at_least(self._expr, other)

    def transform(self, *, sep: str | None = "__") -> pl.Expr:
        """From a struct of numbers to a struct with one Boolean field a pair."""
        return pairs.transform_struct(self._expr, sep=sep)


class MiExpressions:
    """`pl.col(...).mi`."""

    def __init__(self, expr: pl.Expr) -> None:
        self._expr = expr

    def score(self, target: str | pl.Expr, *, task: Task | None = None) -> pl.Expr:
        """The mutual information with `target`, in nats; in a `group_by`, for each group."""
        return information.score_expr(self._expr, target, task=task)


def register() -> None:
    on_frames: dict[str, type] = {"tsp": TspNamespace, "mi": MiNamespace, "relief": ReliefNamespace}
    for name, namespace in on_frames.items():
        pl.api.register_dataframe_namespace(name)(namespace)
        pl.api.register_lazyframe_namespace(name)(namespace)
    pl.api.register_expr_namespace("tsp")(TspExpressions)
    pl.api.register_expr_namespace("mi")(MiExpressions)
