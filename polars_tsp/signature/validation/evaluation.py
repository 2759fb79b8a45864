"""The figures of a validation, from its outcomes and predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp.signature.rule import Label, Prediction
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.metrics import Z_95, Estimate, Mask, MetricEstimator, mean_of
from polars_tsp.study.design import Design
from polars_tsp.study.target import Target

if TYPE_CHECKING:
    from polars_tsp.signature.validation.result import Validation

TITLES = {
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "accuracy": "accuracy",
    "log_loss": "log-loss",
    "concordance": "concordance",
    "hazard_ratio": "hazard ratio",
    "correlation": "correlation",
}
FOLD_INFLATION = 2
"""Each held-out sample also trains the other folds, which can double the variance in noise."""

_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Outcomes:
    """What happened to each sample, and how the samples belong together."""

    target: str
    task: Prediction
    classes: list[Label]
    actual: list[float]
    """A position in `classes`, an amount or a time."""
    events: list[bool]
    weights: list[float]
    groups: list[int]
    strata: list[int]

    @classmethod
    def of(
        cls,
        target: Target,
        design: Design,
        classes: tuple[Label, ...],
        labels: NDArray[np.int64],
        weights: Reals,
    ) -> Self:
        actual = labels if classes else target.values
        events = np.ones(len(actual), np.bool_) if target.events is None else target.events
        columns = actual, events, weights, design.groups, design.strata
        return cls(target.name, target.task, list(classes), *(c.tolist() for c in columns))


def estimator_of(outcomes: Outcomes, inflation: float = 1.0) -> MetricEstimator:
    return MetricEstimator(
        np.array(outcomes.weights), np.array(outcomes.groups), np.array(outcomes.strata), inflation
    )


def filled_scores(validation: "Validation") -> Reals:
    """Repeats × samples × classes, with a score that tells nothing in place of none."""
    scores = np.array(validation.scores, dtype=np.float64)
    known = scores[~np.isnan(scores)]
    if validation.classes:
        return np.nan_to_num(scores, nan=1 / len(validation.classes))
    return np.nan_to_num(scores, nan=float(np.median(known)) if known.size else validation.chance)


def high_risk(risks: Reals) -> Mask:
    """Above the median, or else at it, if no risk is higher."""
    above = risks > np.median(risks)
    return np.asarray(above if above.any() else risks == risks.max())


def overall(validation: "Validation") -> dict[str, Estimate]:
    measure = {"classification": _of_classes, "regression": _of_amounts, "survival": _of_survival}
    return _averaged(validation, measure[validation.outcomes.task])


def by_class(validation: "Validation") -> dict[Label, dict[str, Estimate]]:
    def one(position: int) -> dict[str, Estimate]:
        return _averaged(validation, lambda repeat: _of_class(repeat, position))

    return {label: one(position) for position, label in enumerate(validation.classes)}


@dataclass(frozen=True)
class _Repeat:
    estimator: MetricEstimator
    actual: Reals
    events: Mask
    predicted: NDArray[np.int64]
    scores: Reals
    probabilities: bool


def _averaged(
    validation: "Validation", measure: Callable[[_Repeat], Iterator[tuple[str, Estimate]]]
) -> dict[str, Estimate]:
    """Repeats steady a figure, but add no samples, so they do not narrow its interval."""
    outcomes, probabilities = validation.outcomes, validation.score_name == "probability"
    estimator = estimator_of(outcomes, FOLD_INFLATION if validation.held_out_in else 1.0)
    actual, events = np.array(outcomes.actual), np.array(outcomes.events)
    found = [
        dict(
            measure(_Repeat(estimator, actual, events, np.array(predicted), scores, probabilities))
        )
        for predicted, scores in zip(validation.predicted, filled_scores(validation), strict=True)
    ]
    return {
        name: Estimate(*np.mean([each[name] for each in found], axis=0).tolist())
        for name in found[0]
        if name != "auc" or validation.score_name
    }


def _of_class(repeat: _Repeat, position: int) -> Iterator[tuple[str, Estimate]]:
    inside, called = repeat.actual == position, repeat.predicted == position
    yield "sensitivity", repeat.estimator.share(called, inside)
    yield "specificity", repeat.estimator.share(~called & (repeat.predicted >= 0), ~inside)
    yield "auc", repeat.estimator.auc(repeat.scores[:, [position]], inside[:, None])


def _of_classes(repeat: _Repeat) -> Iterator[tuple[str, Estimate]]:
    estimator, labels = repeat.estimator, repeat.actual.astype(np.int64)
    sizes = np.bincount(labels, estimator.weights)
    present = np.flatnonzero(sizes)
    each = [dict(_of_class(repeat, position)) for position in present.tolist()]
    positives = slice(-1, None) if repeat.scores.shape[1] == 2 else slice(None)
    yield "balanced_accuracy", mean_of([found["sensitivity"] for found in each])
    yield (
        "auc",
        estimator.auc(repeat.scores[:, present[positives]], labels[:, None] == present[positives]),
    )
    for name in ("sensitivity", "specificity"):
        yield name, mean_of([found[name] for found in each[positives]])
    yield "accuracy", estimator.share(repeat.predicted == labels, estimator.weights > 0)
    if repeat.probabilities:
        losses = -np.log(
            np.maximum(repeat.scores[np.arange(len(labels)), labels], _LEAST_PROBABILITY)
        )
        shares = estimator.weights / np.where(sizes, sizes, 1)[labels] / len(present)
        loss = float(shares @ losses)
        reach = Z_95 * estimator.variance(shares * (losses - loss)) ** 0.5
        yield "log_loss", Estimate(loss, max(loss - reach, 0.0), loss + reach)


def _of_amounts(repeat: _Repeat) -> Iterator[tuple[str, Estimate]]:
    yield "correlation", repeat.estimator.correlation(repeat.scores[:, 0], repeat.actual)


def _of_survival(repeat: _Repeat) -> Iterator[tuple[str, Estimate]]:
    risks = repeat.scores[:, 0]
    yield "concordance", repeat.estimator.concordance(risks, repeat.actual, repeat.events)
    yield (
        "hazard_ratio",
        repeat.estimator.hazard_ratio(high_risk(risks), repeat.actual, repeat.events),
    )


def listed(scores: Reals) -> list[list[list[float | None]]]:
    """As JSON can hold them."""
    cells: list[list[list[float | None]]] = np.where(np.isnan(scores), None, scores).tolist()  # type: ignore[call-overload]
    return cells


def uncalled(predicted: NDArray[np.int64]) -> Iterator[str]:
    if missing := np.count_nonzero(predicted < 0):
        yield (
            f"There was too little evidence for {missing:,} of {predicted.size:,} predictions, "
            "which count against the signature."
        )
