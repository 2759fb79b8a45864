"""From a risk score to a risk group, and to the chance of having had no event by some time."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polars_tsp.stats.arrays import Mask, Reals, rounded
from polars_tsp.stats.cox import baseline_hazard

_LOPSIDED = 0.25
_MOST_STEPS = 100
_STRAIGHT, _FAR_OFF = 0.002, 0.05
_LEAST_SAMPLES = 5
"""At risk at the end, and among the events of a step, so that no patient can be picked out."""


class SurvivalPoint(NamedTuple):
    """Of a sample whose risk score is 0."""

    time: float
    survival: float


class RiskScale(NamedTuple):
    """What a risk score means, as a signature stores it."""

    cutoff: float | None = None
    share_high: float | None = None
    baseline: tuple[SurvivalPoint, ...] = ()


def median_cutoff(held_out: Reals, fitted: Reals, weights: Reals) -> tuple[float, float]:
    """The median of the held-out risks, and the share of the fitted ones above it."""
    cutoff = rounded(np.median(held_out), 3)
    if abs(np.average(fitted > cutoff, weights=weights) - 0.5) > _LOPSIDED:
        # The folds chose other pairs, and a few pairs give only a few different risks.
        cutoff = cutoff_for_share(fitted, 0.5, cutoff)
    return cutoff, rounded(np.average(fitted > cutoff, weights=weights), 3)


def baseline_survival(
    times: Reals, events: Mask, risks: Reals, weights: Reals
) -> tuple[SurvivalPoint, ...]:
    """Breslow's estimate with Efron's ties, at round times, while enough samples are followed."""
    order = np.argsort(times, kind="stable")
    times, events, weights = times[order], events[order], weights[order]
    if events.sum() < _LEAST_SAMPLES or (last := times[-_LEAST_SAMPLES]) <= 0:
        return ()
    hazards = np.r_[0, baseline_hazard(times, events, risks[order], weights)]
    counts = np.r_[0, np.cumsum(events)]
    unit = 10.0 ** math.floor(math.log10(last / _MOST_STEPS))
    step = next(unit * n for n in (1, 2, 5, 10) if last / (unit * n) <= _MOST_STEPS)
    grid = np.array([rounded(step * n) for n in range(int(last / step + 1e-9) + 1)])
    ends = np.r_[0, np.searchsorted(times, grid[1:], "right")]
    if counts[ends[-1]] < _LEAST_SAMPLES:
        return ()
    kept = [*_bends(grid, hazards[ends], counts[ends]), len(grid) - 1]
    points = zip(grid[kept].tolist(), np.exp(-hazards[ends[kept]]), strict=True)
    return tuple(SurvivalPoint(time, rounded(survival, 4)) for time, survival in points)


def _bends(times: Reals, hazards: Reals, counts: Reals) -> list[int]:
    """Where to break the line from the first point to the last, with no step of only a few events.

    The point that lies furthest from the line is taken first, as in Douglas and Peucker's method.
    Times in whole years put many events on one point, which a line must not pass by far.
    """
    sides = np.array([counts - counts[0], counts[-1] - counts])
    allowed = ((sides == 0) | (sides >= _LEAST_SAMPLES)).all(axis=0)
    gaps = np.abs(hazards - np.interp(times, times[[0, -1]], hazards[[0, -1]]))
    crowded = np.diff(counts) >= _LEAST_SAMPLES
    gaps *= allowed | ((np.r_[crowded, False] | np.r_[False, crowded]) & (gaps > _FAR_OFF))
    if gaps[at := int(gaps.argmax())] < _STRAIGHT:
        return []
    before = _bends(times[: at + 1], hazards[: at + 1], counts[: at + 1])
    return [*before, at, *(at + each for each in _bends(times[at:], hazards[at:], counts[at:]))]


def survival_at(baseline: Sequence[SurvivalPoint], risks: Reals, times: Sequence[float]) -> Reals:
    """Rows × times. The hazard is constant between two points of the baseline."""
    known, survivals = np.transpose([(0, 1), *baseline])
    return np.asarray(np.exp(np.exp(risks)[:, None] * np.interp(times, known, np.log(survivals))))


def cutoff_for_share(risks: Reals, share: float, current: float) -> float:
    """One with about `share` of `risks` above it, which is `current` if that does as well as any.

    Centring alone does not give that, as a platform also changes the spread and skew of the risks.
    """
    levels, counts = np.unique(risks.round(6), return_counts=True)
    if len(levels) < 2:
        return current
    at = np.abs(1 - np.cumsum(counts)[:-1] / len(risks) - share).argmin()
    low, high = levels[at : at + 2]
    return current if low <= current < high else rounded((low + high) / 2)


def is_sound(baseline: Sequence[SurvivalPoint]) -> bool:
    steps = pairwise([SurvivalPoint(0, 1), *baseline])
    return all(a.time < b.time and a.survival >= b.survival > 0 for a, b in steps)
