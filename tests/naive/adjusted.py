"""The adjusted score, one pair at a time, by least squares on a full design matrix."""

from statistics import NormalDist

import numpy as np


def design_matrix(strata, covariates):
    return np.column_stack([*(strata == s for s in set(strata)), covariates]).astype(float)


def left_of(values, design, weights):
    root = np.sqrt(weights)[:, None]
    values = values.reshape(len(design), -1)
    return values - design @ np.linalg.lstsq(design * root, values * root, rcond=1e-10)[0]


def class_residuals(labels, design, weights):
    """Of a multinomial logistic model, by Newton's method on all coefficients at once."""
    outcomes = (labels[:, None] == np.unique(labels)[:-1]).astype(float)
    slopes = np.zeros((outcomes.shape[1], design.shape[1]))
    for _ in range(40):
        odds = np.exp(design @ slopes.T)
        fitted = odds / (1 + odds.sum(axis=1, keepdims=True))
        hessian = sum(
            weight * np.kron(np.diag(p) - np.outer(p, p), np.outer(x, x))
            for weight, p, x in zip(weights, fitted, design, strict=True)
        )
        pull = ((outcomes - fitted).T * weights) @ design
        slopes += (np.linalg.pinv(hessian, 1e-13) @ pull.ravel()).reshape(slopes.shape)
    return outcomes - fitted


def normal_scores(values, weights):
    shares = [weights @ ((values < v) + (values == v) / 2) / weights.sum() for v in values]
    return np.array([NormalDist().inv_cdf(share) for share in shares])


def expected_events(times, events, strata, risks, weights):
    """The cumulative hazard over each row's follow-up, times its risk, with Efron's ties."""
    hazards = np.zeros(len(times))
    for stratum, time in set(zip(strata[events], times[events], strict=True)):
        at_risk = (strata == stratum) & (times >= time)
        dying = at_risk & (times == time) & events
        count = max(1, round(weights[dying].sum()))
        for step in range(count):
            present = at_risk - dying * step / count
            hazards += present * weights[dying].sum() / count / (present @ (weights * risks))
    return risks * hazards


def survival_scores(times, events, strata, covariates, weights):
    """Of a Cox model, whose slopes make the martingale residuals orthogonal to the covariates."""

    def expected(slopes):
        return expected_events(times, events, strata, np.exp(covariates @ slopes), weights)

    def pull(slopes):
        return (weights * (events - expected(slopes))) @ covariates

    slopes = np.zeros(covariates.shape[1])
    for _ in range(12 if len(slopes) else 0):
        steps = 1e-6 * np.eye(len(slopes))
        jacobian = np.array([(pull(slopes + h) - pull(slopes - h)) / 2e-6 for h in steps])
        slopes -= np.linalg.solve(jacobian, pull(slopes))
    normal, scores = NormalDist(), []
    share = min(max(3 * (weights @ events) / weights.sum() - 1, 0), 1) * 3 / 4
    for event, hazard in zip(events, expected(slopes), strict=True):
        z = normal.inv_cdf(np.exp(-hazard)) if hazard else np.inf
        prentice = z if event else -normal.pdf(z) / np.exp(-hazard)
        scores.append(share * prentice + (1 - share) * (event - hazard if hazard < 2 else -2))
    return np.array(scores)


def score(z, residuals, strata, design, weights):
    """χ² / 2n. A missing z is the mean of its stratum."""
    z = z.copy()
    for stratum in set(strata):
        known = (strata == stratum) & ~np.isnan(z)
        mean = np.average(z[known], weights=weights[known]) if known.any() else 0
        z[(strata == stratum) & ~known] = mean
    z, residuals = left_of(z, design, weights)[:, 0], left_of(residuals, design, weights)
    if weights @ z**2 < 1e-7:
        return 0.0
    along = (z * weights) @ residuals
    inverse = np.linalg.pinv((residuals.T * weights) @ residuals, 1e-8)
    return along @ inverse @ along / (weights @ z**2) / 2


def all_scores(values, residuals, strata, design, weights, both_orders):
    """{(a, b): score}, with a < b."""
    scores = {}
    for b in range(values.shape[1]):
        for a in range(b):
            gaps = np.where(np.isnan(values[:, a] - values[:, b]), np.nan, 0)
            sides = [values[:, a] >= values[:, b], values[:, b] >= values[:, a]]
            scores[a, b] = max(
                score(side + gaps, residuals, strata, design, weights)
                for side in sides[: 1 + both_orders]
            )
    return scores
