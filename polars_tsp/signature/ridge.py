"""The panel's regressions: weights for its ranks, and one slope that calibrates their sums."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp.signature.weighing import class_table
from polars_tsp.study.design import codes_of
from polars_tsp.study.models import Reals
from polars_tsp.study.models.cox import fit_cox
from polars_tsp.study.projection import Projection

if TYPE_CHECKING:
    from polars_tsp.signature.lesson import Lesson

PENALTIES = {"classification": 0.005, "regression": 0.1, "survival": 0.5}
"""λ in mean loss + λ ‖weights‖² / 2, as a share of the mean ‖ranks‖²."""

_COVARIATE_PENALTY = 0.001
_LEAST_SLOPE, _MOST_SLOPE = 0.02, 50.0
_NOTHING = 1e-12


def fit_weights(ranks: Reals, lesson: "Lesson") -> tuple[Reals, Reals]:
    """From rows × genes, centred: genes × classes (or × 1) of weights, and the intercepts.

    Covariates are fitted beside the genes, and then left at their means.
    """
    target, design = lesson.target, lesson.design
    shares, penalty = lesson.weights / lesson.weights.sum(), PENALTIES[target.task]
    scale = max(float(np.einsum("n,ng,ng->", shares, ranks, ranks)), _NOTHING) ** 0.5
    projection = Projection.of(design.strata, shares, design.covariates)
    x, n_genes = ranks.T / scale, ranks.shape[1]
    covariates = projection.basis * (penalty / _COVARIATE_PENALTY) ** 0.5
    if lesson.classes:
        weights, intercepts = _logistic(np.vstack([x, covariates]), shares, lesson, penalty)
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


def fit_slope(sums: Reals, lesson: "Lesson") -> float:
    """The factor that makes held-out sums (rows × classes, NaN for none) as sure as they are right.

    It stays above 0, so that it changes no call and no order.
    """
    rows = np.flatnonzero(~np.isnan(sums[:, 0]) & (lesson.weights > 0))
    if len(rows) < 2:
        return _LEAST_SLOPE
    sums, weights, target = sums[rows], lesson.weights[rows], lesson.target.take(rows)
    if lesson.classes:
        return _coolness(sums, weights, lesson.labels[rows], _absent(lesson)[rows])
    projection = Projection.of(
        codes_of(lesson.design.strata[rows]), weights, np.empty((len(rows), 0))
    )
    left = projection.apply(sums[:, 0])
    squares = max(float(projection.squares(left)), _NOTHING**2)
    if target.events is None:
        found = np.sum(left * weights * target.values) / squares
    else:  # A weak prior keeps the slope finite where the order is perfect.
        prior = squares / weights.sum()
        cox = fit_cox(left[None], target.values, target.events, weights, projection.strata, prior)
        found = cox.slopes[0]
    return float(np.clip(found, _LEAST_SLOPE, _MOST_SLOPE))


def _logistic(x: Reals, shares: Reals, lesson: "Lesson", penalty: float) -> tuple[Reals, Reals]:
    """With weights for every class, so that none is the reference. `x` is predictors × rows."""
    from scipy.optimize import minimize

    n_classes, absent = len(lesson.classes), _absent(lesson)
    x, truth = np.vstack([x, np.ones(len(shares))]), np.eye(n_classes)[lesson.labels]
    # Two classes split one weight between them.
    penalties = np.r_[np.full(len(x) - 1, penalty * (2 if n_classes == 2 else 1)), _NOTHING]

    def loss(flat: Reals) -> tuple[float, Reals]:
        weights = flat.reshape(n_classes, -1)
        logs, chances = _softmax(np.einsum("cp,pn->cn", weights, x).T, absent)
        errors = np.ascontiguousarray((chances - truth).T * shares)
        pulls = np.einsum("cn,pn->cp", errors, x) + penalties * weights
        misfit = -np.einsum("n,nc,nc->", shares, truth, logs)
        return float(misfit + np.sum(penalties * weights**2) / 2), pulls.ravel()

    limits = {"gtol": 1e-7, "ftol": 1e-15}
    found = minimize(
        loss, np.zeros(n_classes * len(x)), jac=True, method="L-BFGS-B", options=limits
    )
    weights = found.x.reshape(n_classes, -1).T
    return weights[:-1], weights[-1]


def _coolness(
    sums: Reals, weights: Reals, labels: NDArray[np.int64], absent: NDArray[np.bool_]
) -> float:
    """One over the temperature. As in Platt's scaling, few samples leave some doubt."""
    from scipy.optimize import brentq

    doubt = (2 / (np.bincount(labels, weights)[labels] + 2))[:, None]
    evenly = ~absent / np.count_nonzero(~absent, axis=1, keepdims=True)
    truth = (1 - doubt) * np.eye(sums.shape[1])[labels] + doubt * evenly

    def excess(factor: float) -> float:
        errors = _softmax(factor * sums, absent)[1] - truth
        return float(np.einsum("n,nc,nc->", weights, errors, sums))

    if excess(_LEAST_SLOPE) >= 0:
        return _LEAST_SLOPE
    return _MOST_SLOPE if excess(_MOST_SLOPE) <= 0 else brentq(excess, _LEAST_SLOPE, _MOST_SLOPE)


def _absent(lesson: "Lesson") -> NDArray[np.bool_]:
    """Rows × classes: those that the row's stratum lacks, from which it could tell it apart."""
    absent = class_table(lesson.labels, lesson.design)[lesson.design.strata] == 0
    return np.asarray(absent & ~absent.all(axis=1, keepdims=True))


def _softmax(sums: Reals, absent: NDArray[np.bool_]) -> tuple[Reals, Reals]:
    """The logs of the probabilities, and they themselves."""
    logs = np.where(absent, -1e30, sums)
    logs = logs - logs.max(axis=1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
    return logs, np.exp(logs)
