"""The figures of every validation, from the outcome, the design and the predictions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from polars_tsp.results.validation import FOLD_INFLATION
from polars_tsp.signature.validation.added_value import added_value_p, fitted_figure
from polars_tsp.stats import class_metrics
from polars_tsp.stats.arrays import varies_within
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.design import Design
from polars_tsp.stats.meta_analysis import MOST_FOREST_ROWS, forest
from polars_tsp.stats.metrics import Estimate, MetricEstimator, Scores, averaged
from polars_tsp.study.outcomes import Outcome

Metrics = Callable[[Scores, MetricEstimator], Iterator[tuple[str, Estimate]]]


@dataclass(frozen=True)
class Evaluation:
    """Each figure is worked out when it is first asked for. Without a prediction there are none."""

    outcome: Outcome
    repeats: list[Scores]
    plain: MetricEstimator
    """Before the outcome has weighed the samples."""
    stratum_inflation: float

    @cached_property
    def estimator(self) -> MetricEstimator:
        return self.outcome.estimator(self.plain)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return self._averaged(self.outcome.metrics)

    @cached_property
    def by_class(self) -> list[dict[str, Estimate]]:
        return [
            self._averaged(partial(class_metrics.against_rest, self.outcome.values, position))
            for position in range(len(self.outcome.classes))
        ]

    @cached_property
    def p_values(self) -> dict[str, float]:
        found = [self.outcome.tests(scores, self.estimator) for scores in self.repeats]
        names = found[0] if self._has_predictions else ()
        return {name: float(np.median([each[name] for each in found])) for name in names}

    @cached_property
    def ranking(self) -> tuple[str, float]:
        """The figure that says how well scores order the samples, and its value by chance."""
        name = self.outcome.ranking(self.repeats[0], self.estimator)[0]
        return name, 0.5 if name == "auc" else self.outcome.chance(self.estimator.weights)

    @cached_property
    def by_stratum(self) -> list[tuple[str, int, str, float, float, float]]:
        design, rows = self.plain.design, []
        for code, name in enumerate(design.strata_names if design.strata.any() else ()):
            own = np.flatnonzero(design.strata == code)
            plain = MetricEstimator.of(design.take(own), self.stratum_inflation)
            part = Evaluation(self.outcome.take(own), [s.take(own) for s in self.repeats], plain, 1)
            rows.append((name, len(own), self.ranking[0], *part._ranked()))
        return rows

    @cached_property
    def added_value_p(self) -> float:
        return added_value_p(self.outcome, self.plain, self.repeats[0].terms())

    @cached_property
    def comparison(self) -> list[tuple[str, str, float, float, float, float | None]]:
        """Each model alone, and so without allowing for the covariates."""
        if not self._has_predictions:
            return []
        metric = self.ranking[0]
        rows: list[Any] = [("signature", metric, *self.alone(), None)]
        if len(covariates := self.plain.projection.predictors):
            for model, x, p_value in (
                ("covariates", covariates, None),
                ("both", np.r_[covariates, self.repeats[0].terms()], self.added_value_p),
            ):
                rows.append((model, metric, *fitted_figure(self.outcome, self.plain, x), p_value))
        return rows

    @cached_property
    def charts(self) -> tuple[Chart, ...]:
        if not self._has_predictions:
            return ()
        charts, (metric, chance) = self.outcome.curves(self.repeats, self.estimator), self.ranking
        if 1 < len(self.plain.design.strata_names) <= MOST_FOREST_ROWS:
            rows = [(name, size, *figure) for name, size, _, *figure in self.by_stratum]
            label = "AUC" if metric == "auc" else metric.replace("_", " ").capitalize()
            charts.append(
                forest(
                    "By stratum",
                    label + ", allowing for the covariates" * (self.unadjusted is not self),
                    rows,  # type: ignore[arg-type]
                    chance,
                    bounds=(0 if chance else -1, 1),
                    inflation=self.plain.inflation / self.stratum_inflation,
                )
            )
        return tuple(charts)

    @cached_property
    def unadjusted(self) -> "Evaluation":
        """With the covariates set aside."""
        has_covariates = self.plain.design.covariates.size
        return replace(self, plain=self.plain.without_covariates()) if has_covariates else self

    def alone(self, scores: Scores | None = None) -> Estimate:
        """How well these scores, or the signature's, rank samples if covariates are set aside."""
        repeats = [scores] if scores else self.repeats
        return replace(self.unadjusted, repeats=repeats)._ranked()

    def _ranked(self) -> Estimate:
        if not self._has_predictions:
            return Estimate()
        return averaged([self.outcome.ranking(each, self.estimator)[1] for each in self.repeats])

    @property
    def _has_predictions(self) -> bool:
        return any((scores.calls >= 0).any() for scores in self.repeats)

    def _averaged(self, metrics: Metrics) -> dict[str, Estimate]:
        if not self._has_predictions:
            return {}
        found = [dict(metrics(scores, self.estimator)) for scores in self.repeats]
        return {name: averaged([each[name] for each in found]) for name in found[0]}


def evaluate(
    outcome: Outcome,
    design: Design,
    repeats: list[Scores],
    options: Mapping[str, Any],
    held_out_in: list[list[int]],
) -> Evaluation:
    """All figures compare samples within strata, count a group once, and allow for covariates.

    Args:
        options: Of which `times` and `prevalence` count.
        held_out_in: Repeats × samples of folds, if the scores were cross-validated.
    """
    plain = replace(
        MetricEstimator.of(design, FOLD_INFLATION if held_out_in else 1),
        times=tuple(options.get("times") or ()),
        prevalence=options.get("prevalence") or np.nan,
    )
    # A stratum that was held out whole trained none of the models that predict it.
    is_split = bool(held_out_in) and varies_within(design.strata, np.array(held_out_in[0])).any()
    return Evaluation(outcome, repeats, plain, FOLD_INFLATION if is_split else 1)
