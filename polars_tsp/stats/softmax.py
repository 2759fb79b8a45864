"""Ridge logistic regression with weights for every class, and the calibration of its scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from polars_tsp._core.blas import serial_blas
from polars_tsp.stats.arrays import Mask, Reals

_LIMITS = {"gtol": 1e-7, "ftol": 1e-15}


def softmax(logits: Reals) -> Reals:
    """Along the second axis. SciPy's takes longer to import than a prediction takes to make."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def fit_softmax(x: Reals, truth: Reals, shares: Reals, absent: Mask, penalty: float) -> Reals:
    """Predictors × classes of weights, then the intercepts. No class is the reference.

    `x` is predictors × rows. `truth` is rows × classes, as is `absent`: those ruled out for a row.
    """
    n_classes, x = truth.shape[1], np.vstack([x, np.ones(len(shares))])
    # Two classes split one weight between them.
    penalties = np.r_[np.full(len(x) - 1, penalty * (2 if n_classes == 2 else 1)), 1e-12]

    def loss(flat: Reals) -> tuple[float, Reals]:
        weights = flat.reshape(n_classes, -1)
        misfit, errors = _misfit(np.einsum("cp,pn->cn", weights, x).T, truth, shares, absent)
        gradient = np.einsum("cn,pn->cp", np.ascontiguousarray(errors.T), x) + penalties * weights
        return float(misfit + np.sum(penalties * weights**2) / 2), gradient.ravel()

    return _minimum(loss, np.zeros(n_classes * len(x))).reshape(n_classes, -1).T


def platt_scaling(
    sums: Reals,
    truth: Reals,
    weights: Reals,
    absent: Mask,
    rarity: Reals,
    slopes: tuple[float, float],
) -> tuple[float, Reals]:
    """A factor within `slopes`, and a shift along `rarity`, which has a standard normal prior."""

    def loss(both: Reals) -> tuple[float, Reals]:
        factor, shift = both
        misfit, errors = _misfit(factor * sums + shift * rarity, truth, weights, absent)
        gradient = [np.sum(errors * sums), np.sum(errors * rarity) + shift]
        return float(shift**2 / 2 + misfit), np.array(gradient)

    found = _minimum(loss, np.array([1.0, 0.0]), [slopes, (0, None)])
    return float(found[0]), found[1] * rarity


def _minimum(
    loss: Callable[[Reals], tuple[float, Reals]], start: Reals, bounds: Any = None
) -> Reals:
    from scipy.optimize import minimize

    with serial_blas:
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=_LIMITS)
    return np.asarray(found.x)


def _misfit(sums: Reals, truth: Reals, weights: Reals, absent: Mask) -> tuple[float, Reals]:
    """The weighted cross-entropy, and its gradient by the sums."""
    from scipy.special import log_softmax

    logs = log_softmax(np.where(absent, -1e30, sums), axis=1)
    return -np.einsum("n,nc,nc->", weights, truth, logs), (np.exp(logs) - truth) * weights[:, None]
