"""The panel's regressions: weights for its ranks, and the calibration of their sums."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp.signature.class_weights import class_table
from polars_tsp.stats.arrays import Reals, codes_of
from polars_tsp.stats.cox import fit_cox
from polars_tsp.stats.projection import Projection

if TYPE_CHECKING:
    from polars_tsp.signature.training import TrainingSet

PENALTIES = {"classification": 0.005, "regression": 0.1, "survival": 0.5}
"""λ in mean loss + λ ‖weights‖² / 2, as a share of the mean ‖ranks‖²."""

_COVARIATE_PENALTY = 0.001
_LIMITS = {"gtol": 1e-7, "ftol": 1e-15}
_LEAST_SLOPE, _MOST_SLOPE = 0.02, 50.0
_NOTHING = 1e-12


def fit_weights(ranks: Reals, training: "TrainingSet") -> tuple[Reals, Reals]:
    """From rows × genes, centred: genes × classes (or × 1) of weights, and the intercepts.

    Covariates are fitted beside the genes, and then left at their means.
    """
    target, design = training.target, training.design
    shares, penalty = training.weights / training.weights.sum(), PENALTIES[target.task]
    scale = max(float(np.einsum("n,ng,ng->", shares, ranks, ranks)), _NOTHING) ** 0.5
    projection = Projection.of(design.strata, shares, design.covariates)
    x, n_genes = ranks.T / scale, ranks.shape[1]
    covariates = projection.basis * (penalty / _COVARIATE_PENALTY) ** 0.5
    if training.classes:
        weights, intercepts = _logistic(np.vstack([x, covariates]), shares, training, penalty)
        return weights[:n_genes] / scale, intercepts
    # Ridge weights lie in the span of the rows, so that no more genes than rows need solving for.
    axes = np.linalg.qr(x)[0]
    x = np.einsum("gp,gn->pn", axes, x)
    if target.events is None:
        left = projection.apply(x)
        gram = np.einsum("pn,qn->pq", left * shares, left) + penalty * np.eye(len(x))
        slopes = np.linalg.solve(gram, np.einsum("pn,n->p", left, shares * target.values))
        intercept = np.average(target.values, weights=shares)
    else:
        both = np.vstack([x, covariates])
        cox = fit_cox(both, target.values, target.events, shares, design.strata, penalty)
        slopes, intercept = cox.slopes[: len(x)], 0.0
    return np.einsum("gp,p->g", axes, slopes)[:, None] / scale, np.array([intercept])


def calibrate(sums: Reals, training: "TrainingSet") -> tuple[float, Reals]:
    """The factor, and each class's shift, that make held-out sums as sure as they are right.

    `sums` is rows × classes (or × 1), NaN for none. The factor stays above 0, to keep their order.
    """
    unshifted = np.zeros(sums.shape[1])
    rows = np.flatnonzero(~np.isnan(sums[:, 0]) & (training.weights > 0))
    if len(rows) < 2:
        return _LEAST_SLOPE, unshifted
    sums, weights, target = sums[rows], training.weights[rows], training.target.take(rows)
    if training.classes:
        return _temper(sums, rows, training)
    projection = Projection.of(
        codes_of(training.design.strata[rows]), weights, np.empty((len(rows), 0))
    )
    left = projection.apply(sums[:, 0])
    squares = max(float(projection.squares(left)), _NOTHING**2)
    if target.events is None:
        found = np.sum(left * weights * target.values) / squares
    else:  # A weak prior keeps the slope finite where the order is perfect.
        prior = squares / weights.sum()
        cox = fit_cox(left[None], target.values, target.events, weights, projection.strata, prior)
        found = cox.slopes[0]
    return float(np.clip(found, _LEAST_SLOPE, _MOST_SLOPE)), unshifted


def _logistic(
    x: Reals, shares: Reals, training: "TrainingSet", penalty: float
) -> tuple[Reals, Reals]:
    """With weights for every class, so that none is the reference. `x` is predictors × rows."""
    from scipy.optimize import minimize

    n_classes, absent = len(training.classes), _absent(training)
    x, truth = np.vstack([x, np.ones(len(shares))]), np.eye(n_classes)[training.labels]
    # Two classes split one weight between them.
    penalties = np.r_[np.full(len(x) - 1, penalty * (2 if n_classes == 2 else 1)), _NOTHING]

    def loss(flat: Reals) -> tuple[float, Reals]:
        weights = flat.reshape(n_classes, -1)
        logs, chances = _softmax(np.einsum("cp,pn->cn", weights, x).T, absent)
        errors = np.ascontiguousarray((chances - truth).T * shares)
        influence = np.einsum("cn,pn->cp", errors, x) + penalties * weights
        misfit = -np.einsum("n,nc,nc->", shares, truth, logs)
        return float(misfit + np.sum(penalties * weights**2) / 2), influence.ravel()

    found = minimize(
        loss, np.zeros(n_classes * len(x)), jac=True, method="L-BFGS-B", options=_LIMITS
    )
    weights = found.x.reshape(n_classes, -1).T
    return weights[:-1], weights[-1]


def _temper(sums: Reals, rows: NDArray[np.intp], training: "TrainingSet") -> tuple[float, Reals]:
    """Platt's scaling, with a shift that grows as a class shrinks.

    The few rows of a small class fit too well in training, so it would be called too rarely.
    """
    from scipy.optimize import minimize

    weights, labels, absent = training.weights[rows], training.labels[rows], _absent(training)[rows]
    doubt = (2 / (np.bincount(labels, weights)[labels] + 2))[:, None]
    evenly = ~absent / np.count_nonzero(~absent, axis=1, keepdims=True)
    truth = (1 - doubt) * np.eye(sums.shape[1])[labels] + doubt * evenly
    rarity = -np.log(training.members.sum(axis=0))
    rarity -= rarity.mean()

    def loss(both: Reals) -> tuple[float, Reals]:
        """The shift has a standard normal prior."""
        factor, shift = both
        logs, chances = _softmax(factor * sums + shift * rarity, absent)
        errors = (chances - truth) * weights[:, None]
        misfit = shift**2 / 2 - np.einsum("n,nc,nc->", weights, truth, logs)
        return float(misfit), np.array([np.sum(errors * sums), np.sum(errors * rarity) + shift])

    bounds = [(_LEAST_SLOPE, _MOST_SLOPE), (0, None)]
    found = minimize(loss, [1, 0], jac=True, method="L-BFGS-B", bounds=bounds, options=_LIMITS).x
    return float(found[0]), found[1] * rarity


def _absent(training: "TrainingSet") -> NDArray[np.bool_]:
    """Rows × classes: those that the row's stratum lacks, from which it could tell it apart."""
    absent = class_table(training.labels, training.design)[training.design.strata] == 0
    return np.asarray(absent & ~absent.all(axis=1, keepdims=True))


def _softmax(sums: Reals, absent: NDArray[np.bool_]) -> tuple[Reals, Reals]:
    """The logs of the probabilities, and they themselves."""
    logs = np.where(absent, -1e30, sums)
    logs = logs - logs.max(axis=1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
    return logs, np.exp(logs)
