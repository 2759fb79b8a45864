"""`df.tsp`, `df.mi` and `df.relief`, and the expression namespaces. They only forward."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import polars as pl

from polars_tsp import information, relief, screening
from polars_tsp.pairs import Pairs, at_least, transform, transform_struct
from polars_tsp.pairs.choice import MAX_PAIRS
from polars_tsp.study.columns import Columns
from polars_tsp.study.frames import Frame
from polars_tsp.study.target import Task

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
AnyFrame = TypeVar("AnyFrame", pl.DataFrame, pl.LazyFrame)


class _FrameNamespace(Generic[AnyFrame]):
    def __init__(self, frame: AnyFrame) -> None:
        self._frame: AnyFrame = frame


def _method(
    function: Callable[Concatenate[Frame, Arguments], Result],
) -> Callable[Concatenate[_FrameNamespace[Any], Arguments], Result]:
    """`function` as a method, with its signature, types and help text."""

    @wraps(function)
    def method(
        self: _FrameNamespace[Any], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return function(self._frame, *args, **kwargs)

    return method


class TspNamespace(_FrameNamespace[AnyFrame]):
    """`df.tsp`: pairs of features."""

    rank = _method(screening.rank)
    screen = _method(screening.screen)

    # Written out, as it alone returns the kind of frame that it was given.
    def transform(
        self,
        features: Columns = None,
        *,
        keep: Columns = None,
        sep: str | None = "__",
        sample: int | None = None,
        seed: int | None = None,
        pairs: Pairs | None = None,
        scale: bool = False,
        check_names: bool = False,
        exclude: Columns = None,
        max_pairs: int | None = MAX_PAIRS,
    ) -> AnyFrame:
        return transform(
            self._frame, features, keep=keep, sep=sep, sample=sample, seed=seed, pairs=pairs,
            scale=scale, check_names=check_names, exclude=exclude, max_pairs=max_pairs,
        )  # fmt: skip


TspNamespace.transform.__doc__ = transform.__doc__


class MiNamespace(_FrameNamespace[AnyFrame]):
    """`df.mi`: mutual information with a target."""

    scores = _method(information.scores)
    select = _method(information.select)


class ReliefNamespace(_FrameNamespace[AnyFrame]):
    """`df.relief`: Relief scores and their permutation test."""

    score = _method(relief.score)
    permute = _method(relief.permute)


class TspExpressions:
    """`pl.col(...).tsp`."""

    def __init__(self, expr: pl.Expr) -> None:
        self._expr = expr

    def ge(self, other: str | pl.Expr) -> pl.Expr:
        """Whether this is at least `other`; null where either is null or NaN."""
        return at_least(self._expr, other)

    def transform(self, *, sep: str | None = "__") -> pl.Expr:
        """From a struct of numbers to a struct with one Boolean field a pair."""
        return transform_struct(self._expr, sep=sep)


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
