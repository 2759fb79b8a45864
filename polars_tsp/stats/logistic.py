"""Multinomial logistic regression with an intercept for each stratum, for many outcomes at once."""

import numpy as np

from polars_tsp.stats.arrays import NO_RIDGE, Mask, Reals, Strata, sum_by
from polars_tsp.stats.softmax import softmax

_MOST_STEPS = 60
_LONGEST_STEP = 3.0
_CONVERGED = 1e-13


def fit_logistic(
    x: Reals, outcomes: Mask, weights: Reals, strata: Strata, ridge: float = NO_RIDGE
) -> tuple[Reals, Reals]:
    """The probabilities, shaped as `outcomes`, and the slopes against the last class.

    `x` is predictors × rows, and `outcomes` fits × classes × rows. Each fit stops on its own, so
    that it does not depend on the others.
    """
    totals = sum_by(outcomes * weights, strata)
    with np.errstate(divide="ignore"):  # A class that a stratum lacks stays impossible there.
        intercepts = np.log(totals)
    slopes = np.zeros((len(outcomes), outcomes.shape[1] - 1, len(x)))
    if not len(x):
        return softmax(intercepts)[..., strata], slopes
    logits, active = intercepts[..., strata], np.arange(len(outcomes))
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        fitted = softmax(logits[active])[:, :-1]
        errors = (outcomes[active, :-1] - fitted) * weights
        shifts, steps, gain = _newton_step(
            x, fitted, errors, weights, strata, slopes[active], ridge
        )
        change = shifts[..., strata] + np.einsum("fcp,pn->fcn", steps, x)
        # Rows that are already all but certain can take any step.
        longest = (np.abs(change) * (fitted * (1 - fitted) > 1e-6)).max(axis=(1, 2), keepdims=True)
        share = _LONGEST_STEP / np.maximum(longest, _LONGEST_STEP)
        logits[active, :-1] += share * change
        slopes[active] += share * steps
        active = active[gain > _CONVERGED * weights.sum()]
    return softmax(logits), slopes


def _newton_step(
    x: Reals,
    fitted: Reals,
    errors: Reals,
    weights: Reals,
    strata: Strata,
    slopes: Reals,
    ridge: float,
) -> tuple[Reals, Reals, Reals]:
    """The intercepts' and the slopes' steps, and the gain. The intercepts are solved out first."""
    (n_fits, n_classes, n_terms), same = slopes.shape, np.eye(fitted.shape[1])
    curvature = (fitted * weights)[:, :, None] * (same[..., None] - fitted[:, None])
    own = np.moveaxis(sum_by(curvature, strata), -1, 1) + NO_RIDGE * same
    mixed = np.stack([sum_by(curvature * term, strata) for term in x], axis=3)
    mixed = np.moveaxis(mixed, -1, 1).reshape(*own.shape[:3], -1)
    slope_curvature = np.einsum("fcdn,pqn->fcpdq", curvature, x[:, None] * x)
    own_gradient = np.moveaxis(sum_by(errors, strata), -1, 1)[..., None]
    solved = np.linalg.solve(own, np.concatenate([mixed, own_gradient], axis=3))
    through = np.einsum("fsci,fscj->fij", mixed, solved)
    gradient = (np.einsum("fcn,pn->fcp", errors, x) - ridge * slopes).reshape(n_fits, -1, 1)
    size = n_classes * n_terms
    left = slope_curvature.reshape(-1, size, size) + ridge * np.eye(size) - through[..., :-1]
    steps = np.linalg.solve(left, gradient - through[..., -1:])[..., 0]
    shifts = solved[..., -1] - np.einsum("fsci,fi->fsc", solved[..., :-1], steps)
    gain = (steps * gradient[..., 0]).sum(axis=1) + (shifts * own_gradient[..., 0]).sum(axis=(1, 2))
    return shifts.swapaxes(1, 2), steps.reshape(slopes.shape), gain
