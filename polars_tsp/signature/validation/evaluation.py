"""The figures of every validation, from the outcome and the predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from polars_tsp.results.validation import FOLD_INFLATION
from polars_tsp.stats import class_metrics
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.design import Design
from polars_tsp.stats.metrics import Estimate, MetricEstimator, Scores
from polars_tsp.study.outcomes import Outcome

Metrics = Callable[[Scores, MetricEstimator], Iterator[tuple[str, Estimate]]]


@dataclass(frozen=True)
class Evaluation:
    estimates: dict[str, Estimate]
    by_class: list[dict[str, Estimate]]
    charts: tuple[Chart, ...]


def evaluate(
    outcome: Outcome, design: Design, repeats: list[Scores], weights: Reals, *, folded: bool
) -> Evaluation:
    """A sample without a prediction counts as an error, or as a middling score."""
    inflation = FOLD_INFLATION if folded else 1
    estimator = MetricEstimator(weights, design.groups, design.strata, inflation)
    values = np.array([each.values for each in repeats])
    neutral = outcome.neutral_score(values[~np.isnan(values)])
    repeats = [replace(each, values=np.nan_to_num(each.values, nan=neutral)) for each in repeats]

    def averaged(metrics: Metrics) -> dict[str, Estimate]:
        """Repeats steady a figure, but add no samples, so they do not narrow its interval."""
        found = [dict(metrics(scores, estimator)) for scores in repeats]
        return {
            name: Estimate(*np.mean([each[name] for each in found], axis=0).tolist())
            for name in found[0]
        }

    by_class = [
        averaged(partial(class_metrics.against_rest, outcome.values, position))
        for position in range(len(outcome.classes))
    ]
    return Evaluation(averaged(outcome.metrics), by_class, (*outcome.curves(repeats, weights),))
