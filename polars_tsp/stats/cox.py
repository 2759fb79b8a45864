"""Cox's model with Efron's ties."""

from typing import NamedTuple

import numpy as np

from polars_tsp.stats.arrays import NO_RIDGE, Mask, Reals, Strata

_MOST_STEPS = 60
_CONVERGED = 1e-13
_LEAST_LOG_RISK = -300.0
_MOST_EXPECTED = 2.0


class CoxFit(NamedTuple):
    slopes: Reals
    information: Reals
    """The inverse of the slopes' covariance."""
    expected: Reals
    """Each row's expected events over its follow-up."""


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
        return np.asarray(_running_sum(values[::-1], self._strata[::-1])[::-1][self._first])


def _running_sum(values: Reals, strata: Strata) -> Reals:
    """Within strata, by doubling: a difference of two running sums would lose small risks."""
    sums, reach = values.copy(), 1
    while (same := strata[reach:] == strata[:-reach]).any():
        sums[..., reach:] += sums[..., :-reach] * same
        reach *= 2
    return sums


def fit_cox(
    x: Reals,
    times: Reals,
    events: Mask,
    weights: Reals,
    strata: Strata,
    ridge: float = NO_RIDGE,
) -> CoxFit:
    """Maximise the log partial likelihood less `ridge` ‖slopes‖² / 2. `x` is predictors × rows."""
    sets = _RiskSets(times, strata)
    x = (x - x.mean(axis=1, keepdims=True))[:, sets.order]
    weights, deaths = weights[sets.order], (weights * events)[sets.order]
    steps, gone = sets.steps(deaths)

    def evaluate(slopes: Reals) -> tuple[float, Reals, CoxFit]:
        scores = np.einsum("p,pn->n", slopes, x)
        scores = np.maximum(scores - scores.max(), _LEAST_LOG_RISK)
        risks = np.exp(scores)
        totals = sets.at_risk(weights * risks) - gone * sets.tied(deaths * risks)
        sums = sets.at_risk(x * (weights * risks)) - gone * sets.tied(x * (deaths * risks))
        means, hazards = sums / totals, steps / totals
        expected = risks * (sets.so_far(hazards) - (deaths > 0) * sets.tied(gone * hazards))
        information = np.einsum("pn,qn->pq", x * (weights * expected), x)
        information += ridge * np.eye(len(x)) - np.einsum("pn,qn->pq", means * steps, means)
        likelihood = np.sum(deaths * scores - steps * np.log(totals)) - ridge / 2 * sum(slopes**2)
        gradient = (x * deaths - means * steps).sum(axis=1) - ridge * slopes
        return float(likelihood), gradient, CoxFit(slopes, information, expected)

    likelihood, gradient, fit = evaluate(np.zeros(len(x)))
    share, least_gain = 1.0, _CONVERGED * weights.sum()
    for _ in range(_MOST_STEPS if len(x) else 0):
        step = np.linalg.solve(fit.information, gradient)
        gain, tried = np.sum(step * gradient), evaluate(fit.slopes + share * step)
        if tried[0] < likelihood - least_gain:
            share /= 2
            continue
        (likelihood, gradient, fit), share = tried, 1.0
        if gain < least_gain:
            break
    return fit._replace(expected=fit.expected[np.argsort(sets.order)])


def log_rank_scores(events: Mask, expected: Reals) -> Reals:
    """Observed less expected events, as if follow-up ended once 2 were expected.

    That keeps a few late survivors from dominating, and leaves the mean 0 however long the
    follow-up, so that a gene which only tells the year of enrolment does not seem to tell the risk.
    """
    return np.where(expected < _MOST_EXPECTED, events - expected, -_MOST_EXPECTED)
