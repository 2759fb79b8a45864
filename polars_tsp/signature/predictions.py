"""What a signature makes of some samples, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.dataset import Source
from polars_tsp.data.options import ValueOptions
from polars_tsp.results.signature import Label
from polars_tsp.signature.rule import Rule
from polars_tsp.signature.samples import NewSamples
from polars_tsp.stats.arrays import Mask, Reals

UNDECIDED = -1

ROUNDING = 1e-9


@dataclass(frozen=True)
class Predictions:
    scores: Reals
    """Rows × classes, or × 1 for an amount or a risk. NaN for none."""
    winners: NDArray[np.int64]
    """Each row's column of `scores`, or `UNDECIDED`."""
    reasons: NDArray[np.object_]
    """Why a row is undecided, or None."""
    outlier_score: Reals
    """Above 1 where a row is unlike the training samples of its winner. NaN if unknown."""
    counts: dict[str, NDArray[np.int64]] = field(default_factory=dict)
    """The model's further columns."""

    @classmethod
    def of(cls, scores: Reals, winners: NDArray[np.int64], tied: str = "") -> Self:
        """`tied` is the reason for those of `winners` that are undecided."""
        reasons = np.where(winners == UNDECIDED, np.array(tied, dtype=object), None)  # type: ignore[call-overload]
        return cls(scores, winners, reasons, np.full(len(scores), np.nan))

    def without(self, rows: Mask, reason: str) -> Self:
        return replace(
            self,
            scores=np.where(rows[:, None], np.nan, self.scores),
            winners=np.where(rows, UNDECIDED, self.winners),
            reasons=np.where(rows, reason, self.reasons),
            outlier_score=np.where(rows, np.nan, self.outlier_score),
        )

    def widened(self, positions: NDArray[np.int64], n_classes: int) -> Self:
        """With its classes at `positions` among more, and a score of 0 for the others."""
        blank = np.where(np.isnan(self.scores).all(axis=1, keepdims=True), np.nan, 0.0)
        scores = np.repeat(blank, n_classes, axis=1)
        scores[:, positions] = self.scores
        winners = np.where(self.winners == UNDECIDED, UNDECIDED, positions[self.winners])
        return replace(self, scores=scores, winners=winners)


class Scorer(Protocol):
    """What held-out rows need of a signature."""

    @property
    def rules(self) -> tuple[Rule, ...]: ...
    @property
    def genes(self) -> list[str]: ...
    def predict_arrays(self, values: Reals) -> Predictions: ...


class Predictor(Scorer, Protocol):
    """What a validation needs of a signature."""

    score_name: ClassVar[str]

    @property
    def target(self) -> str: ...
    @property
    def task(self) -> str: ...
    @property
    def event(self) -> str | None: ...
    @property
    def classes(self) -> tuple[Label, ...]: ...
    @property
    def ids(self) -> tuple[str, ...]: ...
    @property
    def positive(self) -> Label | None: ...
    @property
    def censored(self) -> str | None: ...
    @property
    def event_value(self) -> tuple[str, ...]: ...
    @property
    def last_follow_up(self) -> str | None: ...
    @property
    def cutoff(self) -> float | None: ...
    @property
    def share_high(self) -> float | None: ...
    @property
    def horizon(self) -> float | None: ...
    @property
    def trained(self) -> ValueOptions: ...
    def read(self, frame: Source, options: ValueOptions) -> NewSamples: ...
    def survival_at(self, risks: Reals, times: Sequence[float]) -> Reals: ...


def unique_argmax(*criteria: Reals) -> NDArray[np.int64]:
    """Each row's highest column by the first criterion that has one, or else `UNDECIDED`.

    So the order of the columns, which comes from how classes are spelt, never decides.
    """
    level = np.ones(criteria[0].shape, dtype=np.bool_)
    for criterion in criteria:
        left = np.where(level & ~np.isnan(criterion), criterion, -np.inf)
        level &= left >= left.max(axis=1, keepdims=True) - ROUNDING
    return np.where(level.sum(axis=1) == 1, level.argmax(axis=1), UNDECIDED)


def name_classes(classes: Sequence[Label], positions: NDArray[np.int64]) -> pl.Series:
    """The label at each position, and null for `UNDECIDED`."""
    return pl.Series([*classes, None]).gather(
        np.where(positions == UNDECIDED, len(classes), positions)
    )


def prediction_column(
    classes: Sequence[Label], calls: NDArray[np.int64], scores: Reals
) -> pl.Series:
    return name_classes(classes, calls) if classes else pl.Series(scores[:, 0], nan_to_null=True)


def contests(
    classes: Sequence[Label], winners: NDArray[np.int64], scores: Reals, weights: Reals
) -> tuple[dict[str, pl.Series], Reals]:
    """What won in each row and against what, and rows × terms of the winner's lead in weight."""
    calls = {"prediction": prediction_column(classes, winners, scores)}
    if not classes:
        return calls, weights.T[winners]
    others = np.nan_to_num(scores, nan=-1)
    others[np.arange(len(winners)), winners] = -np.inf
    seconds = others.argmax(axis=1)
    leads = weights.T[winners] - weights.T[seconds]
    return calls | {"against": name_classes(classes, seconds)}, leads


def score_columns(classes: Sequence[Label], name: str, scores: Reals) -> dict[str, pl.Series]:
    named = zip(classes, scores.T, strict=False)
    return {f"{name}_{label}": pl.Series(each, nan_to_null=True) for label, each in named if name}
