"""Cox's model with Breslow's ties."""

from typing import NamedTuple

import numpy as np

from polars_tsp.stats.arrays import NO_RIDGE, Mask, Reals, Strata

_MOST_STEPS = 60
_CONVERGED = 1e-13
_LEAST_LOG_RISK = -300.0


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
        starts, tie = np.flatnonzero(new), np.cumsum(new) - 1
        self._first, self._last = starts[tie], np.append(starts[1:], len(new))[tie] - 1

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

    def evaluate(slopes: Reals) -> tuple[float, Reals, CoxFit]:
        scores = np.einsum("p,pn->n", slopes, x)
        scores = np.maximum(scores - scores.max(), _LEAST_LOG_RISK)
        risks = np.exp(scores)
        totals = sets.at_risk(weights * risks)
        means = sets.at_risk(x * (weights * risks)) / totals
        expected = risks * sets.so_far(deaths / totals)
        information = np.einsum("pn,qn->pq", x * (weights * expected), x)
        information += ridge * np.eye(len(x)) - np.einsum("pn,qn->pq", means * deaths, means)
        likelihood = np.sum(deaths * (scores - np.log(totals))) - ridge / 2 * np.sum(slopes**2)
        gradient = np.einsum("pn,n->p", x - means, deaths) - ridge * slopes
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


def normal_residuals(events: Mask, expected: Reals) -> Reals:
    """Prentice's scores: Φ⁻¹ of the chance of lasting so long or, if censored, its mean later on.

    Their mean is 0 however long the follow-up. That of deviance residuals is not, so that a gene
    which only tells the year of enrolment would seem to tell the risk.
    """
    from scipy.special import ndtri_exp

    scores = ndtri_exp(-expected)
    later = -np.exp(expected - scores**2 / 2) / np.sqrt(2 * np.pi)
    return np.asarray(np.where(events, scores, later))
