"""From a risk score to the chance of being free of the event at some time."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polars_tsp.signature.storage import rounded
from polars_tsp.stats.arrays import Mask, Reals

_MOST_STEPS = 100
_LEAST_SAMPLES = 5
"""At risk at the last time, and with an event in each step, so that none can be picked out."""


class SurvivalPoint(NamedTuple):
    """Of a sample whose risk score is 0."""

    time: float
    survival: float


def baseline_survival(
    times: Reals, events: Mask, risks: Reals, weights: Reals
) -> tuple[SurvivalPoint, ...]:
    """Breslow's estimate at round times, for as long as enough samples are followed."""
    order = np.argsort(times, kind="stable")
    times, events, weights = times[order], events[order], weights[order]
    if events.sum() < _LEAST_SAMPLES or (last := times[-_LEAST_SAMPLES]) <= 0:
        return ()
    at_risk = np.cumsum((weights * np.exp(risks[order]))[::-1])[::-1][np.searchsorted(times, times)]
    hazards, counts = np.r_[0, np.cumsum(weights * events / at_risk)], np.r_[0, np.cumsum(events)]
    unit = 10.0 ** math.floor(math.log10(last / _MOST_STEPS))
    step = next(unit * n for n in (1, 2, 5, 10) if last / (unit * n) <= _MOST_STEPS)
    grid = [rounded(step * n) for n in range(1, int(last / step + 1e-9) + 1)]
    ends, kept, counted = np.searchsorted(times, grid, "right"), list[int](), 0
    for at, count in enumerate(counts[ends]):
        if count >= counted + _LEAST_SAMPLES:
            kept, counted = [*kept, at], count
    if kept and kept[-1] != len(grid) - 1:  # The last few events join the step before.
        kept[len(kept) - (counts[ends[-1]] > counted) :] = [len(grid) - 1]
    return tuple(SurvivalPoint(grid[at], rounded(np.exp(-hazards[ends[at]]), 4)) for at in kept)


def survival_at(baseline: Sequence[SurvivalPoint], risks: Reals, times: Sequence[float]) -> Reals:
    """Rows × times. The hazard is constant between two points of the baseline."""
    known, survivals = np.transpose([(0, 1), *baseline])
    return np.asarray(np.exp(np.exp(risks)[:, None] * np.interp(times, known, np.log(survivals))))


def is_sound(baseline: Sequence[SurvivalPoint]) -> bool:
    steps = pairwise([SurvivalPoint(0, 1), *baseline])
    return all(a.time < b.time and a.survival >= b.survival > 0 for a, b in steps)
