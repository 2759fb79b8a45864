"""Cox's model with Efron's ties."""

from typing import NamedTuple

import numpy as np

from polars_tsp.stats.arrays import NO_RIDGE, Mask, Reals, Strata

_MOST_STEPS = 60
_CONVERGED = 1e-13
_LEAST_LOG_RISK = -300.0
_MOST_EXPECTED = 2.0
_EVENT_SHARES, _NORMAL_SHARES = (1 / 3, 2 / 3), (0, 3 / 4)


class CoxFit(NamedTuple):
    slopes: Reals
    information: Reals
    """The inverse of the slopes' covariance."""
    expected: Reals
    """Each row's expected events over its follow-up."""
    log_likelihood: float
    """Without the penalty."""


class _RiskSets:
    """The rows by stratum and falling time, so that a risk set is a running sum."""

    def __init__(self, times: Reals, strata: Strata) -> None:
        self.order = np.lexsort((-times, strata))
        self._strata, times = strata[self.order], times[self.order]
        new = np.append(True, (np.diff(self._strata) != 0) | (np.diff(times) != 0))
        self._starts, self._tie = np.flatnonzero(new), np.cumsum(new) - 1
        self._first = self._starts[self._tie]
        self._last = np.append(self._starts[1:], len(new))[self._tie] - 1

    def tied(self, values: Reals) -> Reals:
        """For each row, the sum over those with the same time."""
        return np.add.reduceat(values, self._starts, axis=-1)[..., self._tie]

    def steps(self, deaths: Reals) -> tuple[Reals, Reals]:
        """Efron's: tied deaths leave in equal steps, of which each row holds at most one.

        Gives each step's weight, and the share of the tied deaths that has left before it. There
        is a step for each unit of weight, so that the samples of one patient are no tie.
        """
        total, place = self.tied(deaths), np.arange(len(deaths)) - self._first
        count = np.clip(total.round(), 1, self._last - self._first + 1)
        return (place < count) * total / count, (place < count) * place / count

    def at_risk(self, values: Reals) -> Reals:
        """For each row, the sum over those whose time is as late or later."""
        return _running_sum(values, self._strata)[..., self._last]

    def so_far(self, values: Reals) -> Reals:
        return _running_sum(values[..., ::-1], self._strata[::-1])[..., ::-1][..., self._first]


def _running_sum(values: Reals, strata: Strata) -> Reals:
    """Within strata, by doubling: a difference of two running sums would lose small risks."""
    sums, reach = values.copy(), 1
    while (same := strata[reach:] == strata[:-reach]).any():
        sums[..., reach:] += sums[..., :-reach] * same
        reach *= 2
    return sums


class _Cox:
    """The data in the order of their risk sets."""

    def __init__(self, x: Reals, times: Reals, events: Mask, weights: Reals, strata: Strata):
        self.sets = sets = _RiskSets(times, strata)
        self.x = (x - x.mean(axis=1, keepdims=True))[:, sets.order]
        self.weights, self.events = weights[sets.order], events[sets.order]
        self.deaths = self.weights * self.events
        self.steps, self.gone = sets.steps(self.deaths)

    def at(self, slopes: Reals) -> tuple[Reals, Reals, Reals]:
        """Each row's risk, and for its step the total risk and the predictors' means."""
        scores = np.einsum("p,pn->n", slopes, self.x)
        risks = np.exp(np.maximum(scores - scores.max(), _LEAST_LOG_RISK))
        terms = np.vstack([risks, self.x * risks])
        sums = self.sets.at_risk(terms * self.weights)
        sums -= self.gone * self.sets.tied(terms * self.deaths)
        return risks, sums[0], sums[1:] / sums[0]

    def exposure(self, values: Reals) -> Reals:
        """For each row, the sum over the steps at which it was at risk."""
        return self.sets.so_far(values) - self.events * self.sets.tied(self.gone * values)

    def evaluate(self, slopes: Reals, ridge: float) -> tuple[float, Reals, CoxFit]:
        """The penalised log likelihood, its gradient, and the fit."""
        x, steps, (risks, totals, means) = self.x, self.steps, self.at(slopes)
        expected = risks * self.exposure(steps / totals)
        information = np.einsum("pn,qn->pq", x * (self.weights * expected), x)
        information += ridge * np.eye(len(x)) - np.einsum("pn,qn->pq", means * steps, means)
        likelihood = float(np.sum(self.deaths * np.log(risks) - steps * np.log(totals)))
        gradient = (x * self.deaths - means * steps).sum(axis=1) - ridge * slopes
        fit = CoxFit(slopes, information, expected, likelihood)
        return likelihood - ridge / 2 * float(np.sum(slopes**2)), gradient, fit


def fit_cox(
    x: Reals,
    times: Reals,
    events: Mask,
    weights: Reals,
    strata: Strata,
    ridge: float = NO_RIDGE,
) -> CoxFit:
    """Maximise the log partial likelihood less `ridge` ‖slopes‖² / 2. `x` is predictors × rows."""
    cox = _Cox(x, times, events, weights, strata)
    likelihood, gradient, fit = cox.evaluate(np.zeros(len(x)), ridge)
    share, least_gain = 1.0, _CONVERGED * weights.sum()
    for _ in range(_MOST_STEPS if len(x) else 0):
        step = np.linalg.solve(fit.information, gradient)
        gain, tried = np.sum(step * gradient), cox.evaluate(fit.slopes + share * step, ridge)
        if tried[0] < likelihood - least_gain:
            share /= 2
            continue
        (likelihood, gradient, fit), share = tried, 1.0
        if gain < least_gain:
            break
    return fit._replace(expected=fit.expected[np.argsort(cox.sets.order)])


def baseline_hazard(times: Reals, events: Mask, risks: Reals, weights: Reals) -> Reals:
    """The cumulative hazard until each row's time, of a sample whose log risk is 0."""
    cox = _Cox(risks[None], times, events, weights, np.zeros(len(times), np.int64))
    totals = cox.at(np.ones(1))[1] * np.exp(risks.max())
    return cox.sets.so_far(cox.steps / totals)[np.argsort(cox.sets.order)]


def cox_score_residuals(
    x: Reals, times: Reals, events: Mask, weights: Reals, strata: Strata, slopes: Reals
) -> Reals:
    """Predictors × rows: each row's part in the gradient, before its weight."""
    cox = _Cox(x, times, events, weights, strata)
    risks, totals, means = cox.at(slopes)
    hazards, tied = cox.steps / totals, cox.sets.tied
    at_death = tied(means * cox.steps) / np.where(cox.events, tied(cox.steps), 1)
    expected = risks * (cox.x * cox.exposure(hazards) - cox.exposure(means * hazards))
    return np.asarray(cox.events * (cox.x - at_death) - expected)[:, np.argsort(cox.sets.order)]


def survival_scores(
    events: Mask, expected: Reals, weights: Reals, *, normal: bool = False
) -> Reals:
    """Log-rank scores, mixed with Prentice's normal scores where most samples have an event.

    The first suit few events. The second weigh early events more, which pays where there are many.
    Both have a mean of 0 however long the follow-up, so that a gene which only tells the year of
    enrolment does not seem to tell the risk. `normal` asks for the second alone.
    """
    from scipy.special import ndtri_exp

    # Follow-up is cut, so that a few late survivors do not dominate.
    log_rank = np.where(expected < _MOST_EXPECTED, events - expected, -_MOST_EXPECTED)
    at_event = ndtri_exp(-expected)
    later = -np.exp(expected - at_event**2 / 2) / np.sqrt(2 * np.pi)
    seen = np.average(events, weights=weights)
    share = 1.0 if normal else float(np.interp(seen, _EVENT_SHARES, _NORMAL_SHARES))
    return np.asarray((1 - share) * log_rank + share * np.where(events, at_event, later))
