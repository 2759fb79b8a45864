"""What one scoring draws at random, in CORElearn's order: rows, then cuts, then targets."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp.relief.costs import cost_shares
from polars_tsp.relief.options import Settings
from polars_tsp.relief.table import ReliefTable
from polars_tsp.stats.arrays import Codes, Indices, Reals
from polars_tsp.stats.r_random import RStream


@dataclass(frozen=True)
class Draws:
    """The default is a scoring that leaves nothing to chance."""

    rows: Indices | None = None
    """The working rows, if they are a sample."""
    cuts: dict[int, Reals] = field(default_factory=dict)
    """The cuts of the numeric features, by position, that have more than may be tried."""
    targets: Indices | None = None
    """Positions among the working rows, unless each is a target once."""


def may_draw(n_rows: int, settings: Settings) -> bool:
    """Whether a scoring of `n_rows` can take anything from the random stream."""
    return (
        0 < settings.attr_evaluation_instances < n_rows
        or _tries_cuts(settings)
        or settings.estimator.costs == "sampling"
        or count_targets(n_rows, settings) < n_rows
    )


def make_draws(
    table: ReliefTable, outcome: NDArray[Any], n_classes: int, settings: Settings, stream: RStream
) -> Draws:
    rows, cuts, targets = None, {}, None
    if 0 < settings.attr_evaluation_instances < table.n_rows:
        rows = _draw(settings.attr_evaluation_instances, table.n_rows, stream)
        outcome = outcome[rows]
    if _tries_cuts(settings):
        for f in np.flatnonzero(table.levels == 0).tolist():
            every = all_cuts(table.values[f] if rows is None else table.values[f, rows])
            if settings.discretization_sample < len(every):
                cuts[f] = every[_draw(settings.discretization_sample, len(every), stream)]
    n_targets = count_targets(len(outcome), settings)
    if settings.estimator.costs == "sampling":
        targets = _targets_by_cost(n_targets, outcome, n_classes, settings, stream)
    elif n_targets < len(outcome):
        targets = _draw(n_targets, len(outcome), stream)
    return Draws(rows, cuts, targets)


def all_cuts(values: Reals) -> Reals:
    """Each t for which x ≤ t parts the values."""
    return np.unique(values[~np.isnan(values)])[:-1]


def _tries_cuts(settings: Settings) -> bool:
    cuts = settings.binary_evaluation if settings.estimator.neighbourhood else settings.discretizes
    return cuts and settings.discretization_sample > 0


def count_targets(n_rows: int, settings: Settings) -> int:
    wanted = settings.relief_iterations if settings.estimator.neighbourhood else 0
    by_rule = {0: n_rows, -1: int(math.log(n_rows)), -2: math.isqrt(n_rows)}
    return by_rule.get(wanted, min(wanted, n_rows))


def _draw(count: int, total: int, stream: RStream) -> Indices:
    """`count` of `range(total)`; the last item fills the gap that each leaves."""
    moved: dict[int, int] = {}
    drawn = []
    for left, uniform in zip(range(total, 0, -1), stream.uniforms(count).tolist(), strict=False):
        place = int(uniform * left)
        drawn.append(moved.get(place, place))
        moved[place] = moved.get(left - 1, left - 1)
    return np.array(drawn, dtype=np.int64)


def _targets_by_cost(
    count: int, labels: Codes, n_classes: int, settings: Settings, stream: RStream
) -> Indices:
    """Targets from each class in proportion to its share of the expected cost."""
    sizes = np.bincount(labels, minlength=n_classes)
    shares = np.nan_to_num(cost_shares(sizes / len(labels), settings))
    stops = (np.cumsum(shares) * count).astype(np.int64)
    parts = []
    for c in np.flatnonzero(sizes):
        rows, quota = np.flatnonzero(labels == c), stops[c] - (stops[c - 1] if c else 0)
        whole = np.tile(rows, int(shares[c] * count) // len(rows))[:quota]
        parts += [whole, rows[_draw(quota - len(whole), len(rows), stream)]]
    left_by_rounding = stream.uniforms(count - sum(map(len, parts))) * len(labels)
    return np.concatenate([*parts, left_by_rounding.astype(np.int64)])
