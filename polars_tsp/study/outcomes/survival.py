"""An outcome that is a follow-up time, ended by an event or by censoring."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.wording import Wording
from polars_tsp.stats.arrays import Mask, Reals, Strata
from polars_tsp.stats.cox import CoxFit, fit_cox, survival_scores
from polars_tsp.stats.curves import Chart, kaplan_meier
from polars_tsp.stats.design import Design
from polars_tsp.stats.effects import Adjustment, hazard_ratios
from polars_tsp.stats.metrics import Estimate, MetricEstimator, Scores
from polars_tsp.stats.permutations import RUN
from polars_tsp.stats.projection import Projection, in_row_space
from polars_tsp.stats.risk import RiskScale, baseline_survival, median_cutoff
from polars_tsp.stats.survival_metrics import FollowUp, usual_time
from polars_tsp.study.outcomes.base import SLOPES, Outcome

LONGER, SHORTER = "longer survival", "shorter survival"


@dataclass(frozen=True, kw_only=True)
class Survival(Outcome):
    task = "survival"
    is_one_column = False
    penalty = 0.5
    beyond_relief = "censoring"
    ends = "in those who fare best", "in those who fare worst"
    wording = Wording(
        description="a follow-up time",
        high_side="the samples that fared worse than expected",
        residuals="log-rank scores (cut at −2 and, where over a third of the samples had an event, "
        "mixed with the normal scores of Prentice, 1978) of a Cox model",
        matched_on="fitted risk",
        effect="hazard ratio",
        effect_of="Of the event",
        effect_source="from a Cox model",
        effect_guard="it was shrunk by a ridge penalty",
        sides_title="Survival",
        sides_caption="Kaplan–Meier curves, with a tick where follow-up ended without an event.",
        regression="Cox",
        prediction="the risk score, a log hazard ratio",
        predicted="risk",
        metrics="Concordance is how often, of two samples, the one with the earlier event had the "
        "higher risk score. The hazard ratio and the curves compare the scores above their "
        "cohort's median with the others.",
        intervals="the infinitesimal jackknife's for Harrell's concordance, and Wald's for the "
        "hazard ratios. The log-rank test and a hazard ratio compare the risks above their "
        "cohort's median with the others, and the time-dependent AUC is weighted for censoring",
    )

    events: Mask
    """Whether each time in `values` ended in an event, rather than being censored."""
    event: str = ""
    """The column that `events` came from."""
    normal_scores: bool = False
    """Whether the residuals are Prentice's scores alone."""

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(super().take(rows), events=self.events[rows])

    def followed_by(self, others: Sequence[Self]) -> Self:
        events = np.concatenate([each.events for each in (self, *others)])
        return replace(super().followed_by(others), events=events)

    def to_data(self) -> dict[str, Any]:
        return {"event": self.event, "events": self.events.tolist()}

    @classmethod
    def from_data(
        cls, name: str, values: NDArray[Any], classes: tuple[str, ...], data: Mapping[str, Any]
    ) -> Self:
        event = data.get("event") or ""
        return cls(name, values, events=np.array(data["events"]), event=event)

    def worded(self, *, covariates: bool) -> Wording:
        events = counted(int(self.events.sum()), "event")
        return replace(
            self.wording,
            description=f"a follow-up time, ended by {self.event}",
            definition=f"The outcome was the time “{self.name}” to the event “{self.event}”, with "
            f"{events} and {(~self.events).sum():,} censored.",
            size=f" with {events}",
        )

    def codes(self) -> NDArray[np.intp]:
        return np.asarray(2 * super().codes() + self.events)

    def categories(self) -> tuple[NDArray[np.int16], list[str]]:
        used, labels = np.unique(self.events, return_inverse=True)
        return labels.astype(np.int16), ["event" if each else "censored" for each in used]

    def variables(self) -> list[tuple[NDArray[Any], bool]]:
        return [(self.values, True), (self.events, False)]

    def contrasts(self) -> list[Self]:
        return [self] if self.events.any() else []

    def fold_labels(self) -> NDArray[np.intp]:
        bins = super().fold_labels()
        return np.asarray(bins + (bins.max() + 1) * self.events)

    def residuals(self, projection: Projection) -> tuple[Reals, Reals]:
        cox = self._cox(projection.predictors, projection)
        scores = survival_scores(
            self.events, cox.expected, projection.weights, normal=self.normal_scores
        )
        residuals = projection.apply(scores[None])
        return residuals, np.einsum("p,pn->n", cox.slopes, projection.predictors)[None]

    def require_permutable(self, projection: Projection) -> None:
        tiny = np.bincount(projection.strata)[projection.strata] < RUN
        if len(projection.basis) and tiny.mean() > 0.5:
            raise InputError(
                f"Most samples lie in strata of under {RUN}, which hold no samples of like risk to "
                f"permute, so a test of survival with {ref('covariates')} would find too much. Use "
                f"larger {ref('strata')}, or no covariates."
            )

    def margin_classes(self, projection: Projection) -> NDArray[np.int16]:
        """A censored time has no bin, so its residual's sign stands in."""
        high = self.high_rows(self.residuals(projection)[0])
        return np.unique(high, return_inverse=True)[1].astype(np.int16)

    def directions(self, projection: Projection) -> tuple[list[str], Reals, Reals]:
        weights = projection.weights[:, None]
        risk = self.residuals(projection)[0].T * weights * [-1, 1]
        return [LONGER, SHORTER], np.hstack([weights] * 2), risk

    def effects(self, sides: Reals, adjustment: Adjustment) -> Reals:
        return hazard_ratios(self.values, self.events, sides, adjustment)

    def compare(self, sides: Mapping[str, Mask]) -> Chart:
        curves = tuple(
            replace(
                kaplan_meier(self.values[rows], self.events[rows]),
                label=name,
                remark=counted(int(self.events[rows].sum()), "event"),
            )
            for name, rows in sides.items()
            if rows.any()
        )
        return Chart("survival", "Kaplan–Meier curves by risk score", self.name, curves)

    def for_signature(self) -> Self:
        """Pairs that normal scores chose did a little better in held-out cohorts."""
        return replace(self, normal_scores=True)

    def sample_size(self, groups: Strata) -> tuple[int, int, str]:
        return len(set(groups[self.events])), 1, "events"

    def regress(self, x: Reals, design: Design, shares: Reals, penalty: float) -> Reals:
        size = design.weights.sum()  # Efron's ties need weights that count samples.
        projection = Projection.of(design.strata, shares * size, design.covariates)

        def solve(x: Reals) -> Reals:
            both = projection.beside(x, penalty * size)
            return self._cox(both, projection, penalty * size).slopes[: len(x)]

        return np.append(in_row_space(x, solve), 0.0)[:, None]

    def calibrate(self, sums: Reals, rows: NDArray[np.intp], design: Design) -> tuple[float, Reals]:
        projection = design.within_strata(rows)
        left = projection.apply(sums[:, 0])
        # A weak prior keeps the slope finite where the order is perfect.
        prior = max(float(projection.squares(left)), 1e-24) / projection.weights.sum()
        slope = self.take(rows)._cox(left[None], projection, prior).slopes[0]
        return float(np.clip(slope, *SLOPES)), np.zeros(1)

    def risk_scale(
        self, held_out: Reals, rows: NDArray[np.intp], fitted: Reals, weights: Reals
    ) -> RiskScale:
        baseline = baseline_survival(self.values[rows], self.events[rows], held_out, weights[rows])
        return RiskScale(*median_cutoff(held_out, fitted, weights), baseline)

    def figure_options(self) -> set[str]:
        return {"times"}

    def chance(self, weights: Reals) -> float:
        return 0.5

    def estimator(self, plain: MetricEstimator) -> MetricEstimator:
        return replace(plain, times=plain.times or usual_time(self.values, self.events))

    def metrics(self, scores: Scores, estimator: MetricEstimator) -> Iterator[tuple[str, Estimate]]:
        return FollowUp(self.values, self.events, estimator).metrics(scores)

    def tests(self, scores: Scores, estimator: MetricEstimator) -> dict[str, float]:
        follow_up = FollowUp(self.values, self.events, estimator)
        return {"log_rank_p": follow_up.log_rank_p(scores.values[:, 0])}

    def curves(self, repeats: list[Scores], estimator: MetricEstimator) -> list[Chart]:
        follow_up, scores = FollowUp(self.values, self.events, estimator), repeats[0]
        high, known = follow_up.high(scores.values[:, 0]), scores.calls >= 0
        sides = {"Low risk": known & ~high, "High risk": high}
        return [self.compare(sides), *follow_up.charts(scores)] if known.any() else []

    def likelihood_fit(self, x: Reals, within: Projection, ridge: float) -> tuple[float, Reals]:
        cox = self._cox(x, within, ridge)
        return cox.log_likelihood, cox.slopes[:, None]

    def _cox(self, x: Reals, projection: Projection, *ridge: float) -> CoxFit:
        return fit_cox(x, self.values, self.events, projection.weights, projection.strata, *ridge)
