"""Logistic regression in which small strata are conditioned on their number of cases.

An intercept for each stratum of m rows overstates the log odds ratio by about m / (m − 1), which
for matched pairs squares the ratio.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from polars_tsp.stats.arrays import NO_RIDGE, Indices, Mask, Reals, Strata, sum_by
from polars_tsp.stats.metrics import Z_95

_LARGEST_CONDITIONED = 20
_MOST_STEPS = 80
_CONVERGED = 1e-13
_IMPOSSIBLE = -1e9
_LONGEST_STEP, _ON_THE_BOUND = 3.0, 1e-6


class LogisticFit(NamedTuple):
    slopes: Reals
    """Those of the predictors, then the intercepts of the large strata."""
    information: Reals
    scores: Reals
    """Slopes × rows: each row's part in the gradient. A small stratum's is in its first row."""


Likelihood: TypeAlias = Callable[[Reals], tuple[float, Reals, LogisticFit]]
"""From the slopes to the log likelihood, its gradient and the rest."""


def fit_conditional(x: Reals, cases: Mask, weights: Reals, strata: Strata) -> LogisticFit:
    """`x` is predictors × rows."""
    return _maximum(*_likelihood(x, cases, weights, strata, prior=0.0), len(cases))


def profile_interval(x: Reals, cases: Mask, weights: Reals, strata: Strata, prior: float) -> Reals:
    """The first slope and its 95% profile-likelihood interval, or Wald's where that fails.

    After a perfect split the likelihood is so lopsided that Wald's interval can hold 0, although
    a test rejects it.
    """
    evaluate, start = _likelihood(x, cases, weights, strata, prior)
    best = _maximum(evaluate, start, len(cases)).slopes
    return np.array([best[0], _bound(evaluate, best, -1), _bound(evaluate, best, 1)])


def _bound(evaluate: Likelihood, best: Reals, side: int) -> float:
    """Each step goes to where a quadratic would put the bound (Venzon and Moolgavkar, 1988)."""
    likelihood, gradient, fit = evaluate(best)
    target = likelihood - Z_95**2 / 2
    wald = best[0] + side * Z_95 * np.linalg.inv(fit.information)[0, 0] ** 0.5
    for _ in range(_MOST_STEPS):
        covariance = np.linalg.inv(fit.information)
        uphill = covariance @ gradient
        spare = max(2 * (likelihood - target) + uphill @ gradient, 0)
        step = uphill + side * (spare / covariance[0, 0]) ** 0.5 * covariance[0]
        if (length := np.abs(step).max()) < _ON_THE_BOUND:
            return float(fit.slopes[0] + step[0])
        likelihood, gradient, fit = evaluate(fit.slopes + step * min(1, _LONGEST_STEP / length))
    return float(wald)


def _likelihood(
    x: Reals, cases: Mask, weights: Reals, strata: Strata, prior: float
) -> tuple[Likelihood, Reals]:
    """And slopes to start from. Each gets `prior` / 2 of a case, and as much of a control."""
    sizes, n_cases = np.bincount(strata), np.bincount(strata, cases).astype(np.intp)
    mixed = (n_cases > 0) & (n_cases < sizes)
    small = mixed & (sizes <= _LARGEST_CONDITIONED) & (len(sizes) > 1)
    priors = np.append(np.full(len(x), prior), np.zeros(np.count_nonzero(mixed & ~small)))
    x = np.vstack([x, strata == np.flatnonzero(mixed & ~small)[:, None]])
    own_weights = weights * (mixed & ~small)[strata]
    places = np.arange(sizes[small].max(initial=1))
    starts, real = (sizes.cumsum() - sizes)[small, None], places < sizes[small, None]
    sets = np.argsort(strata, kind="stable")[np.where(real, starts + places, starts)]
    set_weights = (sum_by(weights, strata) / sizes)[small]
    members = x.T[sets]
    observed = (members * (cases[sets] & real)[..., None]).sum(axis=1)

    def evaluate(slopes: Reals) -> tuple[float, Reals, LogisticFit]:
        logits = np.einsum("p,pn->n", slopes, x)
        likelihood, errors, curvatures = _bernoulli(logits, cases.astype(float), own_weights)
        belief, pulls, stiffness = _bernoulli(slopes, np.array(0.5), priors)
        totals, means, covariances = _sums_of_subsets(
            np.where(real, logits[sets], _IMPOSSIBLE), members, n_cases[small]
        )
        likelihood += belief + set_weights @ (observed @ slopes - totals)
        scores = x * errors
        scores[:, sets[:, 0]] = (observed - means).T * set_weights
        information = np.einsum("pn,qn->pq", x * curvatures, x) + np.diag(stiffness + NO_RIDGE)
        information += np.einsum("s,spq->pq", set_weights, covariances)
        return likelihood, scores.sum(axis=1) + pulls, LogisticFit(slopes, information, scores)

    return evaluate, np.zeros(len(x))


def _maximum(evaluate: Likelihood, start: Reals, n_rows: int) -> LogisticFit:
    (likelihood, gradient, fit), share = evaluate(start), 1.0
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(fit.information, gradient)
        if step @ gradient < _CONVERGED * n_rows:
            return evaluate(fit.slopes + step)[2]
        if (tried := evaluate(fit.slopes + share * step))[0] < likelihood:
            share /= 2
        else:
            (likelihood, gradient, fit), share = tried, 1.0
    return fit


def _bernoulli(logits: Reals, hits: Reals, weights: Reals) -> tuple[float, Reals, Reals]:
    """The log likelihood, and for each logit its slope and its curvature."""
    totals = np.logaddexp(0, logits)
    errors, variances = hits - np.exp(logits - totals), np.exp(logits - 2 * totals)
    return float(np.sum(weights * (hits * logits - totals))), weights * errors, weights * variances


def _sums_of_subsets(logits: Reals, x: Reals, counts: Indices) -> tuple[Reals, Reals, Reals]:
    """Over each stratum's subsets of so many rows: the log of their odds, and the mean and the
    covariance of their sums of `x`, which is strata × rows × predictors."""
    shape = len(x), counts.max(initial=0) + 1, x.shape[2]
    totals, means = np.full(shape[:2], _IMPOSSIBLE), np.zeros(shape)
    totals[:, 0], covariances = 0, np.zeros((*shape, shape[2]))
    for row in range(x.shape[1]):
        with_row = totals[:, :-1] + logits[:, row, None]
        totals[:, 1:] = np.logaddexp(totals[:, 1:], with_row)
        share = np.exp(with_row - totals[:, 1:])[..., None]
        gaps = means[:, :-1] + x[:, row, None] - means[:, 1:]
        between = ((1 - share) * gaps)[..., None] * gaps[..., None, :]
        covariances[:, 1:] += share[..., None] * (
            covariances[:, :-1] - covariances[:, 1:] + between
        )
        means[:, 1:] += share * gaps
    own = np.arange(len(x)), counts
    return totals[own], means[own], covariances[own]
