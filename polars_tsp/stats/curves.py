"""The points of ROC, calibration, decision and Kaplan–Meier curves."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from polars_tsp.stats.arrays import Mask, Reals, Strata

_CALIBRATION_BINS = 5
_ROC_STEPS = 400

THRESHOLDS = np.arange(1, 100) / 100
"""The risks at which one might choose to act."""


@dataclass(frozen=True)
class Curve:
    label: str
    x: Reals
    y: Reals
    counts: Reals = field(default_factory=lambda: np.empty(0))
    """The samples behind each point: those of a bin, or those at risk."""
    censored: Mask = field(default_factory=lambda: np.empty(0, np.bool_))
    remark: str = ""


@dataclass(frozen=True)
class Chart:
    """Curves that share their axes."""

    style: Literal["roc", "calibration", "decision", "survival", "scatter", "boxes", "forest"]
    title: str
    subject: str
    """The target or class that the axes speak of."""
    curves: tuple[Curve, ...]
    """In a forest plot, each is a row whose `x` is a value and its interval."""
    reference: float = 0.0
    """The value that means no effect."""
    logarithmic: bool = False
    measure: str = ""
    """What the upright axis shows, where the style leaves that open."""
    time: float | None = None
    """Of a chart of survival at one time."""

    @property
    def name(self) -> str:
        """Unique within a result, and fit for a file."""
        return self.style if self.time is None else f"{self.style}_at_{self.time:g}"


def roc(scores: Reals, members: Mask, weights: Reals) -> tuple[Reals, Reals]:
    """The false and the true positive rate at each threshold."""
    steps = np.unique(-scores, return_inverse=True)[1]
    false, true = (
        np.r_[0, np.bincount(steps, weights * side).cumsum()] / (weights @ side or 1)
        for side in (~members, members)
    )
    return false, true


def mean_roc(scores: Reals, members: Mask, shares: Reals, strata: Strata) -> tuple[Reals, Reals]:
    """The strata's ROC curves, averaged at each false positive rate by their members' shares."""
    if not strata.any():
        return roc(scores, members, shares)
    false, true = np.linspace(0, 1, _ROC_STEPS + 1), np.zeros(_ROC_STEPS + 1)
    for stratum in np.unique(strata[shares > 0]):
        own = strata == stratum
        curve = roc(scores[own], members[own], shares[own])
        true += np.interp(false, *curve) * shares[own & members].sum() / shares[members].sum()
    return np.r_[0, false], np.r_[0, true]


def decision_chart(title: str, subject: str, risks: Reals, cases: Mask, weights: Reals) -> Chart:
    """The net benefit of acting on those whose risk reaches a threshold, on all, or on none."""
    shares, harm = weights / weights.sum(), THRESHOLDS / (1 - THRESHOLDS)

    def net_benefit(label: str, risks: Reals) -> Curve:
        treated = risks >= THRESHOLDS[:, None]
        true, false = (np.einsum("tn,n->t", treated, shares * side) for side in (cases, ~cases))
        return Curve(label, THRESHOLDS, true - false * harm)

    policies = {"Signature": risks, "Treat all": np.ones(len(risks)), "Treat none": 0 * weights}
    return Chart("decision", title, subject, tuple(map(net_benefit, policies, policies.values())))


def calibration(probabilities: Reals, came_true: Mask, weights: Reals) -> Curve:
    """In bins of equal width: the mean probability, and the share that came true."""
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
    used = (totals := np.bincount(bins, weights)) > 0
    x, y = (np.bincount(bins, weights * c)[used] / totals[used] for c in (probabilities, came_true))
    return Curve("", x, y, np.bincount(bins)[used].astype(float))


def kaplan_meier(times: Reals, events: Mask) -> Curve:
    """The distinct times, and the share without an event just after each.

    >>> kaplan_meier(np.array([1.0, 2, 3, 4]), np.array([1, 0, 1, 0]) > 0).y.tolist()
    [0.75, 0.75, 0.375, 0.375]
    """
    distinct, which = np.unique(times, return_inverse=True)
    at_risk = 1.0 * np.bincount(which)[::-1].cumsum()[::-1]
    free = np.cumprod(1 - np.bincount(which, events) / at_risk)
    return Curve("", distinct, free, at_risk, np.bincount(which, ~events) > 0)
