"""Relief for a numeric target: a good feature differs between neighbours when the target does."""

from dataclasses import replace

import numpy as np

from polars_tsp.relief.metric import Metric, ramps_of
from polars_tsp.relief.splits import least_squared_errors
from polars_tsp.relief.sweep import Block, Sweep, no_neighbours, weighting_of
from polars_tsp.relief.table import EPSILON, TILE, Indices, Reals, Table

_ROWS_TO_TRUST_RELIEF = 50


def regression_scores(sweep: Sweep, outcomes: Reals, whole_outcome: Reals) -> Reals:
    """Labelings × features. `whole_outcome`, before any sampling of rows, gives the range."""
    estimator, n_rows = sweep.settings.estimator, outcomes.shape[1]
    depth = max(1, n_rows - 1) if estimator.search == "best_k" else 1
    outcome_table = Table.of(whole_outcome[None], np.zeros(1, np.int64))
    low, high, slope = (float(part[0]) for part in ramps_of(outcome_table, sweep.settings))
    # Its last feature differs by 1 everywhere, so its sums are those of the weights alone.
    blank = Table.of(np.zeros((1, n_rows)), np.zeros(1, np.int64))
    padding = Metric.of(blank, sweep.metric.guesses.classes, sweep.settings)

    def sums_of(targets: Indices, tiles: range) -> Reals:
        block = _nearest(sweep, targets)
        rows = block.found.rows[:, 0]
        gaps = np.abs(outcomes[:, rows] - outcomes[:, targets, None])
        with np.errstate(invalid="ignore"):
            differences = np.where(gaps >= high, 1, np.where(gaps > low, (gaps - low) * slope, 0))
        block = _weighted(block, np.concatenate([np.ones_like(gaps[:1]), differences]))
        of_outcome = sweep.sums(padding, block, range(1), depth, 0.0)[..., TILE - 1 :]
        return np.concatenate([of_outcome, sweep.sums(sweep.scored, block, tiles, depth, 0.0)], 2)

    totals = sweep.totals(sums_of, depth)
    scores = np.hstack([_from_totals(sweep, total[..., : 1 + count]) for total, count in totals])
    if not estimator.with_mse:
        return scores
    errors = least_squared_errors(sweep.scored.table, outcomes, sweep.runner)
    trust = np.exp(-((_ROWS_TO_TRUST_RELIEF / n_rows) ** 2))
    return np.asarray(trust * _from_0_to_1(scores) + (1 - trust) * _from_0_to_1(-errors))


def _nearest(sweep: Sweep, targets: Indices) -> Block:
    from polars_tsp._kernels.relief.neighbours import find_nearest

    distances = sweep.metric.distances(targets)
    weighting = weighting_of(distances.shape[1], sweep.settings)
    room = distances.shape[1] if weighting.share_ties else len(weighting.by_rank)
    found = no_neighbours(len(targets), 1, np.array([room]))
    find_nearest(distances, np.argsort(distances, axis=1), targets, weighting, found)
    used = found.counts.max()
    found = found._replace(rows=found.rows[..., :used], weights=found.weights[..., :used])
    return Block(targets, distances, found, np.ones_like(found.totals))


def _weighted(block: Block, multipliers: Reals) -> Block:
    """The block's one labeling as many, by `multipliers` (labelings × targets × places)."""
    rows, weights, starts, counts, totals = block.found
    rows, counts, totals, factors = (
        np.repeat(part, len(multipliers), axis=1) for part in (rows, counts, totals, block.factors)
    )
    weights = np.ascontiguousarray(weights * multipliers.transpose(1, 0, 2))
    found = type(block.found)(rows, weights, starts, counts, totals)
    return replace(block, found=found, factors=factors)


@np.errstate(divide="ignore", invalid="ignore")
def _from_totals(sweep: Sweep, totals: Reals) -> Reals:
    """`totals[0]` leaves the outcome's differences out, and `totals[..., 0]` the features'."""
    n_targets = len(sweep.targets)
    outcome, feature, both = totals[1:, :, :1], totals[:1, :, 1:], totals[1:, :, 1:]
    best_k = sweep.settings.estimator.search == "best_k"
    if not best_k:
        outcome = np.clip(outcome, EPSILON, n_targets - EPSILON)
    scores = both / outcome - (feature - both) / (n_targets - outcome)
    return np.asarray(np.fmax.reduce(scores, axis=1, initial=-1) if best_k else scores[:, 0])


@np.errstate(invalid="ignore")
def _from_0_to_1(scores: Reals) -> Reals:
    above_least = scores - scores.min(axis=1, keepdims=True)
    return np.asarray(above_least / above_least.max(axis=1, keepdims=True))
