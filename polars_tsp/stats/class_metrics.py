"""How well scores predict classes. `labels` are positions among the scores' columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.curves import Chart, Curve, calibration, decision_chart, mean_roc
from polars_tsp.stats.metrics import (
    LEAST_PROBABILITY,
    Z_95,
    Estimate,
    MetricEstimator,
    Scores,
    averaged,
    least_ratio,
    mean_of,
)


def against_rest(
    labels: NDArray[np.integer], position: int, scores: Scores, estimator: MetricEstimator
) -> Iterator[tuple[str, Estimate]]:
    yield from _calls(labels, position, scores, estimator)
    if scores.name:
        yield "auc", estimator.auc(scores.values[:, [position]], labels[:, None] == position)


def estimator_for(
    labels: NDArray[np.integer], positive: int | None, plain: MetricEstimator
) -> MetricEstimator:
    """The prevalence is by default that of these samples."""
    if positive is not None and np.isnan(plain.prevalence):
        plain = replace(plain, prevalence=plain.share(labels == positive, labels >= 0).value)
    return plain.balanced(labels)


def overall(
    labels: NDArray[np.integer], positive: int | None, scores: Scores, estimator: MetricEstimator
) -> Iterator[tuple[str, Estimate]]:
    """Of the `positive` one of two classes, or else the mean over the classes."""
    present = np.flatnonzero(np.bincount(labels, estimator.weights)).tolist()
    each = {at: dict(_calls(labels, at, scores, estimator)) for at in present}
    if len(present) < 2:
        yield from dict.fromkeys(["balanced_accuracy", "auc"], Estimate()).items()
        return
    shown = present if positive is None else [positive]
    balanced = mean_of([found["sensitivity"] for found in each.values()])
    if len(present) > 2:  # The parts' intervals alone are too short for many small classes.
        equally = replace(estimator, weights=_equal_classes(labels, estimator))
        whole = equally.share(scores.calls == labels, labels >= 0)
        balanced = balanced._replace(
            low=min(balanced.low, whole.low), high=max(balanced.high, whole.high)
        )
    yield "balanced_accuracy", balanced
    if scores.name:
        yield ranking(labels, scores, estimator)
    for name in ("sensitivity", "specificity"):
        yield name, mean_of([each[at][name] for at in shown])
    if positive is not None:
        for name, at in (("ppv", positive), ("npv", 1 - positive)):
            prevalence = estimator.prevalence if at == positive else 1 - estimator.prevalence
            yield name, _predictive_value(labels == at, scores.calls == at, prevalence, estimator)
    yield "accuracy", estimator.share(scores.calls == labels, estimator.weights > 0)
    if scores.name == "probability":
        own = _filled(scores.values)[np.arange(len(labels)), labels]
        losses = -np.log(np.maximum(own, LEAST_PROBABILITY))
        shares = _equal_classes(labels, estimator) / len(present)
        loss = float(shares @ losses)
        reach = Z_95 * estimator.variance(shares * (losses - loss)) ** 0.5
        yield "log_loss", Estimate(loss, max(loss - reach, 0.0), loss + reach)


def ranking(
    labels: NDArray[np.integer], scores: Scores, estimator: MetricEstimator
) -> tuple[str, Estimate]:
    """The AUC, where there are scores."""
    if not scores.name:
        return next(overall(labels, None, scores, estimator))
    present = np.flatnonzero(np.bincount(labels, estimator.weights))
    present = present[scores.values.shape[1] == 2 :]
    if not present.size:
        return "auc", Estimate()
    return "auc", estimator.auc(scores.values[:, present], labels[:, None] == present)


def charts(
    labels: NDArray[np.integer],
    names: Sequence[str],
    positive: int | None,
    repeats: list[Scores],
    estimator: MetricEstimator,
) -> Iterator[Chart]:
    """Of the `positive` one of two classes, or else of each. The repeats are pooled."""
    again = partial(np.tile, reps=len(repeats))
    scores = _filled(np.concatenate([each.values for each in repeats]))
    shown = list(range(len(names))) if positive is None else [positive]
    subject, curves = "" if positive is None else names[positive], []
    for at in shown:
        if (shares := estimator.contrast_shares(inside := labels == at)).any():
            points = mean_roc(scores[:, at], *map(again, (inside, shares, estimator.design.strata)))
            areas = [estimator.auc(each.values[:, [at]], inside[:, None]) for each in repeats]
            curves.append(Curve(names[at], *points, remark=f"AUC {averaged(areas).value:.2f}"))
    if not curves:
        return
    yield Chart("roc", "ROC curve", subject, tuple(curves))
    members, weights = again(labels)[:, None] == shown, again(_equal_classes(labels, estimator))
    if is_probability := repeats[0].name == "probability":
        curve = calibration(scores[:, shown].ravel(), members.ravel(), weights.repeat(len(shown)))
        curve = replace(curve, counts=curve.counts / len(repeats))
        measure = "Observed share, classes weighed equally"
        yield Chart("calibration", "Calibration", subject, (curve,), measure=measure)
    if positive is not None:
        prevalence, cases = estimator.prevalence, members[:, 0]
        risks = 1.0 * (np.concatenate([each.calls for each in repeats]) == positive)
        if is_probability:  # The signature's probabilities take the classes to be equally common.
            risks = prevalence * scores[:, positive]
            risks /= risks + (1 - prevalence) * scores[:, 1 - positive]
        weights = weights * np.where(cases, prevalence, 1 - prevalence)
        title = f"Decision curve at a prevalence of {100 * prevalence:.3g}%"
        yield decision_chart(title, subject, risks, cases, weights)


def _calls(
    labels: NDArray[np.integer], position: int, scores: Scores, estimator: MetricEstimator
) -> Iterator[tuple[str, Estimate]]:
    inside, called = labels == position, scores.calls == position
    yield "sensitivity", estimator.share(called, inside)
    yield "specificity", estimator.share(~called & (scores.calls >= 0), ~inside)


def _predictive_value(
    inside: Mask, called: Mask, prevalence: float, estimator: MetricEstimator
) -> Estimate:
    """How often a call of a class is right, by Bayes' rule."""
    right, wrong = estimator.share(called, inside), estimator.share(called, ~inside)
    if not right.value + wrong.value > 0:
        return Estimate()
    hits = prevalence * np.array([right.value, least_ratio(right, wrong), 1])
    misses = (1 - prevalence) * np.array([wrong.value, 1, least_ratio(wrong, right)])
    return Estimate(*(hits / (hits + misses)).tolist())


def _filled(scores: Reals) -> Reals:
    """Without a prediction, all classes are equally likely."""
    return np.nan_to_num(scores, nan=1 / scores.shape[1])


def _equal_classes(labels: NDArray[np.integer], estimator: MetricEstimator) -> Reals:
    sizes = np.bincount(labels, estimator.weights)
    return np.asarray(estimator.weights / np.where(sizes, sizes, 1)[labels])
