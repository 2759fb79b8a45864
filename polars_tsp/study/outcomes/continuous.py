"""An outcome that is an amount."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.wording import Wording
from polars_tsp.stats.arrays import Mask, Reals, Strata
from polars_tsp.stats.curves import Chart, Curve
from polars_tsp.stats.design import Design
from polars_tsp.stats.effects import Adjustment, differences
from polars_tsp.stats.metrics import Estimate, MetricEstimator, Scores
from polars_tsp.stats.projection import Projection, in_row_space
from polars_tsp.stats.ranks import normal_scores
from polars_tsp.stats.score_test import f_test
from polars_tsp.study.outcomes.base import SLOPES, Outcome
from polars_tsp.study.outcomes.classes import Classes

_SPREAD_DIFFERS = 0.05
_SPREAD_WEIGHT = 3


class Continuous(Outcome):
    task = "regression"
    penalty = 0.1
    ends = "at its lowest", "at its highest"
    wording = Wording(
        description="a number, drawn in {} ranges",
        shaded=True,
        high_side="the samples with higher amounts",
        residuals="residuals of the target's normal scores in a linear model",
        matched_on="fitted mean and spread, if the spread followed the covariates",
        effect="difference",
        effect_of="In the mean of the target",
        effect_source="from a linear model",
        sides_title="{}",
        sides_caption="One mark a sample; a box spans the middle half, with the median.",
        regression="linear",
        prediction="the predicted value",
        intervals="Fisher's",
    )

    def binned(self, cut: Callable[[Reals], tuple[NDArray[np.int16], list[str]]]) -> Outcome:
        codes, names = cut(self.values)
        return Classes(self.name, codes.astype(np.int32), tuple(names))

    def residuals(self, projection: Projection) -> tuple[Reals, Reals]:
        scores = normal_scores(self.values, projection.weights)
        left = projection.apply(scores[None])
        sizes, n_strata = np.abs(left), projection.strata.max() + 1
        centred = replace(projection, basis=projection.basis[:0]).apply(sizes)
        free = int(projection.weights.sum()) - n_strata - len(projection.basis)
        if f_test(centred, projection, free).best >= _SPREAD_DIFFERS:
            return left, left[:0]
        # Residuals can change places only where the covariates give them a like spread.
        both = np.vstack([scores, _SPREAD_WEIGHT * sizes])
        return left, both - projection.apply(both)

    def effects(self, sides: Reals, adjustment: Adjustment) -> Reals:
        return differences(self.values, sides, adjustment)

    def compare(self, sides: Mapping[str, Mask]) -> Chart:
        boxes = (Curve(name, np.empty(0), self.values[rows]) for name, rows in sides.items())
        return Chart("boxes", "", self.name, tuple(boxes))

    def sample_size(self, groups: Strata) -> tuple[int, int, str]:
        return len(set(groups)), 2, "samples"

    def regress(self, x: Reals, design: Design, shares: Reals, penalty: float) -> Reals:
        def solve(x: Reals) -> Reals:
            left = Projection.of(design.strata, shares, design.covariates).apply(x)
            gram = np.einsum("pn,qn->pq", left * shares, left) + penalty * np.eye(len(x))
            return np.linalg.solve(gram, np.einsum("pn,n->p", left, shares * self.values))

        return np.append(in_row_space(x, solve), np.average(self.values, weights=shares))[:, None]

    def calibrate(self, sums: Reals, rows: NDArray[np.intp], design: Design) -> tuple[float, Reals]:
        slope = design.within_strata(rows).slope(sums[:, 0], self.values[rows])
        return float(np.clip(slope, *SLOPES)), np.zeros(1)

    def chance(self, weights: Reals) -> float:
        return 0.0

    def metrics(self, scores: Scores, estimator: MetricEstimator) -> Iterator[tuple[str, Estimate]]:
        yield "correlation", estimator.correlation(scores.values[:, 0], self.values)

    def curves(self, repeats: list[Scores], estimator: MetricEstimator) -> list[Chart]:
        predicted = np.where(repeats[0].calls < 0, np.nan, repeats[0].values[:, 0])
        points = Curve("", predicted, self.values)
        return [Chart("scatter", "Predicted and actual amounts", self.name, (points,))]
