"""How well scores predict classes. `labels` are positions among the scores' columns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.curves import Chart, Curve, calibration, roc
from polars_tsp.stats.metrics import Z_95, Estimate, MetricEstimator, Scores, mean_of

_LEAST_PROBABILITY = 1e-15


def against_rest(
    labels: NDArray[np.integer], position: int, scores: Scores, estimator: MetricEstimator
) -> Iterator[tuple[str, Estimate]]:
    inside, called = labels == position, scores.calls == position
    yield "sensitivity", estimator.share(called, inside)
    yield "specificity", estimator.share(~called & (scores.calls >= 0), ~inside)
    if scores.name:
        yield "auc", estimator.auc(scores.values[:, [position]], inside[:, None])


def overall(
    labels: NDArray[np.integer], scores: Scores, estimator: MetricEstimator
) -> Iterator[tuple[str, Estimate]]:
    sizes = np.bincount(labels, estimator.weights)
    present = np.flatnonzero(sizes)
    each = [dict(against_rest(labels, at, scores, estimator)) for at in present.tolist()]
    shown = slice(-1, None) if scores.values.shape[1] == 2 else slice(None)
    positives = present[shown]
    yield "balanced_accuracy", mean_of([found["sensitivity"] for found in each])
    if scores.name:
        yield "auc", estimator.auc(scores.values[:, positives], labels[:, None] == positives)
    for name in ("sensitivity", "specificity"):
        yield name, mean_of([found[name] for found in each[shown]])
    yield "accuracy", estimator.share(scores.calls == labels, estimator.weights > 0)
    if scores.name == "probability":
        own = scores.values[np.arange(len(labels)), labels]
        losses = -np.log(np.maximum(own, _LEAST_PROBABILITY))
        shares = _equal_classes(labels, estimator.weights) / len(present)
        loss = float(shares @ losses)
        reach = Z_95 * estimator.variance(shares * (losses - loss)) ** 0.5
        yield "log_loss", Estimate(loss, max(loss - reach, 0.0), loss + reach)


def charts(
    labels: NDArray[np.integer], names: Sequence[str], repeats: list[Scores], weights: Reals
) -> list[Chart]:
    """Of the second of two classes, or of each of more. The repeats are pooled."""
    scores = np.concatenate([each.values for each in repeats])
    labels, weights = np.tile(labels, len(repeats)), np.tile(weights, len(repeats))
    shown = np.arange(int(len(names) == 2), len(names))
    members, curves = labels[:, None] == shown, []
    for at, inside in zip(shown.tolist(), members.T, strict=True):
        if weights[inside].any():
            x, y = roc(scores[:, at], inside, weights)
            curves.append(Curve(names[at], x, y, remark=f"AUC {np.trapezoid(y, x):.2f}"))
    found = [Chart("roc", "ROC curve", "", tuple(curves))]
    if repeats[0].name == "probability":
        each = np.repeat(_equal_classes(labels, weights), len(shown))
        curve = calibration(scores[:, shown].ravel(), members.ravel(), each)
        curve = replace(curve, counts=curve.counts / len(repeats))
        found.append(Chart("calibration", "Calibration", names[1] * (len(names) == 2), (curve,)))
    return found


def _equal_classes(labels: NDArray[np.integer], weights: Reals) -> Reals:
    sizes = np.bincount(labels, weights)
    return np.asarray(weights / np.where(sizes, sizes, 1)[labels])
