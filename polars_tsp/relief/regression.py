"""Relief for a numeric target: a good feature differs between neighbours when the target does."""

from typing import TYPE_CHECKING

import numpy as np

from polars_tsp._kernels.relief import TILE
from polars_tsp.relief.metric import Metric, ramps_of
from polars_tsp.relief.neighbourhoods import EveryK, Neighbourhood
from polars_tsp.relief.options import Settings
from polars_tsp.relief.scan import NeighbourScan
from polars_tsp.relief.splits import least_squared_errors
from polars_tsp.relief.table import EPSILON, ReliefTable
from polars_tsp.stats.arrays import Indices, Reals
from polars_tsp.stats.permutations import ROUNDING

if TYPE_CHECKING:
    from polars_tsp._kernels.relief.neighbours import Neighbours

_ROWS_TO_TRUST_RELIEF = 50


def regression_scores(scan: NeighbourScan, outcomes: Reals, whole_outcome: Reals) -> Reals:
    """Labelings × features. `whole_outcome`, before any sampling of rows, gives the range."""
    estimator, n_rows = scan.settings.estimator, outcomes.shape[1]
    depth = scan.rule.depth(n_rows - 1)
    low, high, slope = outcome_ramp(whole_outcome, scan.settings)
    # The padding of a tile differs by 1 everywhere, so its sums are those of the weights alone.
    blank = ReliefTable.of(np.zeros((1, n_rows)), np.zeros(1, np.int64))
    padding = Metric.of(blank, scan.metric.imputation.classes, scan.settings)

    def sums_of(tiles: range, targets: Indices) -> Reals:
        found = scan.find(targets)
        rows = found.lists.rows[:, 0, : found.lists.counts.max()]
        gaps = np.abs(outcomes[:, rows] - outcomes[:, targets, None])
        with np.errstate(invalid="ignore"):
            differences = np.where(gaps >= high, 1, np.where(gaps > low, (gaps - low) * slope, 0))
        lists = _weighted(found.lists, np.concatenate([np.ones_like(gaps[:1]), differences]))
        found = found._replace(lists=lists, factors=np.ones_like(lists.totals))
        of_outcome = scan.sums(padding, found, range(1), depth)[..., TILE - 1 :]
        return np.concatenate([of_outcome, scan.sums(scan.scored, found, tiles, depth)], 2)

    totals = (total[..., : 1 + count] for total, count in scan.totals(sums_of, depth))
    scores = np.hstack([from_totals(total, len(scan.targets), scan.rule) for total in totals])
    if not estimator.with_mse:
        return scores
    errors = least_squared_errors(scan.scored.table, outcomes, scan.runner)
    trust = np.exp(-((_ROWS_TO_TRUST_RELIEF / n_rows) ** 2))
    by_split = _from_0_to_1(-errors, float(whole_outcome.var()))
    return np.asarray(trust * _from_0_to_1(scores, 1) + (1 - trust) * by_split)


def outcome_ramp(outcome: Reals, settings: Settings) -> tuple[float, float, float]:
    table = ReliefTable.of(outcome[None], np.zeros(1, np.int64))
    low, high, slope = (float(part[0]) for part in ramps_of(table, settings))
    return low, high, slope


def _weighted(found: "Neighbours", multipliers: Reals) -> "Neighbours":
    """One labeling's lists as many, by `multipliers` (labelings × targets × the places in use)."""
    n_labelings, _, n_places = multipliers.shape
    return found._replace(
        rows=found.rows[..., :n_places].repeat(n_labelings, axis=1),
        weights=np.multiply(found.weights[..., :n_places], multipliers.swapaxes(0, 1), order="C"),
        counts=found.counts.repeat(n_labelings, axis=1),
        totals=found.totals.repeat(n_labelings, axis=1),
    )


@np.errstate(divide="ignore", invalid="ignore")
def from_totals(totals: Reals, n_targets: int, rule: Neighbourhood) -> Reals:
    """`totals[0]` leaves the outcome's differences out, and `totals[..., 0]` the features'."""
    outcome, feature, both = totals[1:, :, :1], totals[:1, :, 1:], totals[1:, :, 1:]
    best_k = isinstance(rule, EveryK)
    if not best_k:
        outcome = np.clip(outcome, EPSILON, n_targets - EPSILON)
    scores = both / outcome - (feature - both) / (n_targets - outcome)
    return np.asarray(np.fmax.reduce(scores, axis=1, initial=-1) if best_k else scores[:, 0])


def _from_0_to_1(scores: Reals, unit: float) -> Reals:
    """Each labeling's scores stretched; NaN if they differ only by rounding, at this `unit`."""
    above_least = scores - scores.min(axis=1, keepdims=True)
    spread = above_least.max(axis=1, keepdims=True)
    return np.asarray(above_least / np.where(spread > ROUNDING * unit, spread, np.nan))
