"""How well risk scores predict the time to an event."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from polars_tsp.stats.arrays import Mask, Reals, Strata, codes_of
from polars_tsp.stats.cox import fit_cox
from polars_tsp.stats.curves import Chart, Curve, decision_chart
from polars_tsp.stats.metrics import Z_95, Estimate, MetricEstimator, Scores, varies

_WIDEST_INTERVAL = 100
_ROWS_A_BIN, _MOST_BINS = 25, 5
_LEAST_VARIANCE = 1e-9


@dataclass(frozen=True)
class FollowUp:
    """The times and events by which risks are judged, within strata and given covariates."""

    times: Reals
    events: Mask
    estimator: MetricEstimator

    @property
    def strata(self) -> Strata:
        return self.estimator.design.strata

    def metrics(self, scores: Scores) -> Iterator[tuple[str, Estimate]]:
        risks, estimator = scores.values[:, 0], self.estimator
        yield "concordance", estimator.concordance(risks, self.times, self.events, self._expected)
        yield "hazard_ratio", self._hazard_ratio(self.high(risks).astype(float))
        yield "hazard_ratio_per_sd", self._hazard_ratio(self._standardised(risks))
        for time in estimator.times:
            cases, known = self._status(time, self.strata)
            yield f"auc_at_{time:g}", known.balanced(1 * cases).auc(risks[:, None], cases[:, None])
        for time, chances, cases, known in self._forecasts(scores):
            observed = np.array(known.share(cases, ~np.isnan(chances)))
            expected = np.average(np.nan_to_num(chances), weights=self._having(chances))
            yield f"observed_to_expected_at_{time:g}", Estimate(*(observed / expected).tolist())

    def charts(self, scores: Scores) -> Iterator[Chart]:
        """Of the predicted chances of an event, if there are any."""
        for time, chances, cases, known in self._forecasts(scores):
            subject, curves = f"an event by {time:g}", (self._calibration(time, chances),)
            title, measure = f"Calibration at time {time:g}", "Observed share, by Kaplan–Meier"
            yield Chart("calibration", title, subject, curves, measure=measure, time=time)
            title = f"Decision curve at time {time:g}"
            yield replace(decision_chart(title, subject, chances, cases, known.weights), time=time)

    def high(self, risks: Reals) -> Mask:
        """Above the median of their stratum, or else at it, if no risk is higher."""
        high, strata = np.zeros(len(risks), np.bool_), self.strata
        for stratum in np.unique(strata[known := ~np.isnan(risks)]):
            own = risks[rows := known & (strata == stratum)]
            above = own > np.median(own)
            high[rows] = above if above.any() else own == own.max()
        return high

    def log_rank_p(self, risks: Reals) -> float:
        """Of high against low risks. With covariates, it is the score test of Cox's model."""
        from scipy.special import chdtrc

        estimator, strata = self.estimator, self.strata
        x = np.vstack([self.high(risks), estimator.projection.predictors])
        score, variance = np.zeros(len(x)), np.zeros((len(x), len(x)))
        hazards = estimator.weights * np.exp(self._expected - self._expected.max())
        for stratum, time in np.unique(np.c_[strata, self.times][self.events], axis=0):
            rows = np.flatnonzero((strata == stratum) & (self.times >= time))
            shares = (hazards[rows] + 1e-300) / (hazards[rows] + 1e-300).sum()
            left = x[:, rows] - (x[:, rows] @ shares)[:, None]
            ended = (estimator.weights * self.events)[rows] * (self.times[rows] == time)
            size, n_ended = estimator.weights[rows].sum(), ended.sum()
            for_ties = (size - n_ended) / (size - 1) if n_ended > 1 else 1
            score += left @ ended
            variance += n_ended * for_ties * (left * shares) @ left.T
        own = np.r_[1, -np.linalg.pinv(variance[1:, 1:]) @ variance[1:, 0]]
        if (spread := own @ variance @ own * estimator.inflation) < _LEAST_VARIANCE:
            return np.nan
        return float(chdtrc(1, (own @ score) ** 2 / spread))

    @cached_property
    def _expected(self) -> Reals:
        """The log hazards that the covariates alone predict."""
        x, design = self.estimator.projection.predictors, self.estimator.design
        if not len(x):
            return np.zeros(len(self.times))
        slopes = fit_cox(x, self.times, self.events, design.weights, design.strata).slopes
        return np.asarray(np.einsum("p,pn->n", slopes, x))

    def _hazard_ratio(self, term: Reals) -> Estimate:
        """Cox's, with Wald's interval. Unknown where one side has all the early events."""
        design, projection = self.estimator.design, self.estimator.projection
        if not (self.events.any() and varies(projection.apply(term), term)):
            return Estimate()
        x = np.vstack([term, projection.predictors])
        cox = fit_cox(x, self.times, self.events, design.weights, design.strata)
        reach = Z_95 * abs(self.estimator.inflation * np.linalg.inv(cox.information)[0, 0]) ** 0.5
        if reach > _WIDEST_INTERVAL:
            return Estimate()
        return Estimate(*np.exp(cox.slopes[0] + np.array([0, -reach, reach])).tolist())

    def _standardised(self, risks: Reals) -> Reals:
        """In standard deviations within the strata, whose levels differ by platform."""
        design = self.estimator.design
        within = design.within_strata(np.arange(len(risks)))
        if not varies(left := within.apply(risks), risks):
            return np.zeros(len(risks))
        freedom = max(self._having(risks).sum() - len(design.strata_names), 1)
        return np.asarray(left / (within.squares(left) / freedom) ** 0.5)

    def _having(self, values: Reals) -> Reals:
        return np.asarray(self.estimator.weights * ~np.isnan(values))

    def _status(self, time: float, strata: Strata) -> tuple[Mask, MetricEstimator]:
        """Who had the event by then, with weights that stand in for those who were censored."""
        weights = censoring_weights(self.times, self.events, self.estimator.weights, strata, time)
        return self.events & (self.times <= time), replace(self.estimator, weights=weights)

    def _forecasts(self, scores: Scores) -> Iterator[tuple[float, Reals, Mask, MetricEstimator]]:
        """Each time, with the predicted chances of an event in the strata followed that long."""
        columns, strata = () if scores.survival is None else scores.survival.T, self.strata
        for time, survival in zip(self.estimator.times, columns, strict=False):
            followed = np.isin(strata, strata[self.times > time])
            if ((chances := np.where(followed, 1 - survival, np.nan)) > 0).any():
                cases, known = self._status(time, strata)
                weights = known.weights * ~np.isnan(chances)
                if weights.any():
                    yield time, chances, cases, replace(known, weights=weights)

    def _calibration(self, time: float, chances: Reals) -> Curve:
        """In bins of equal size."""
        n_known, weights = int(np.sum(~np.isnan(chances))), self._having(chances)
        n_bins = min(max(n_known // _ROWS_A_BIN, 2), _MOST_BINS)
        bins = np.searchsorted(np.sort(chances), chances) * n_bins // n_known
        cases, known = self._status(time, codes_of(bins))
        used = (totals := np.bincount(bins, weights)) > 0
        x, y = (
            np.bincount(bins, cells)[used] / totals[used]
            for cells in (weights * chances, known.weights * cases)
        )
        return Curve("", x, y, np.bincount(bins)[used].astype(float))


def usual_time(times: Reals, events: Mask) -> tuple[float, ...]:
    """The median time of the events, as a round number, if there are any."""
    return (float(f"{np.median(times[events]):.2g}"),) if events.any() else ()


def censoring_weights(
    times: Reals, events: Mask, weights: Reals, strata: Strata, time: float
) -> Reals:
    """Each sample that is censored by `time` passes its weight to those still at risk beside it."""
    lost, factors = ~events & (times <= time), np.ones(len(times))
    for stratum in np.unique(strata[lost]):
        rows = np.flatnonzero(strata == stratum)
        steps = np.unique(np.minimum(times[rows], np.nextafter(time, np.inf)), return_inverse=True)
        leaving = np.bincount(steps[1], (weights * lost)[rows])
        later = np.r_[np.bincount(steps[1], weights[rows])[:0:-1].cumsum()[::-1], 0]
        factors[rows] = np.r_[1, np.cumprod(1 + leaving[:-1] / later[:-1])][steps[1]]
    return np.asarray(weights * factors * ~lost)
