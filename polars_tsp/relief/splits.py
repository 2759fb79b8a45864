"""Scores that split the rows on one feature at a time, and so need no neighbours."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp.relief.costs import sum_in_order
from polars_tsp.relief.draws import all_cuts
from polars_tsp.relief.options import Settings
from polars_tsp.relief.scan import PROGRESS_LABEL
from polars_tsp.relief.table import ReliefTable
from polars_tsp.stats.arrays import Codes, Indices, Mask, Reals
from polars_tsp.stats.permutations import less_rounding

_NO_SPLIT = float(np.finfo(np.float64).max)


def myopic_scores(
    table: ReliefTable,
    labelings: Codes,
    drawn_cuts: Mapping[int, Reals],
    settings: Settings,
    runner: Runner,
) -> Reals:
    """MyopicReliefF, as labelings × features."""

    def score_alone(f: int, values: Reals, labels: Codes) -> float:
        if table.levels[f]:
            return _myopic_of_levels(values.astype(np.int64), int(table.levels[f]), labels)
        cuts = drawn_cuts[f] if f in drawn_cuts else all_cuts(values)
        return _myopic_of_intervals(values, cuts, labels, settings.discretization_lookahead)

    best_cuts = partial(_myopic_of_best_cuts, least_rows=settings.min_node_weight_est)
    alone = (table.levels > 0) | settings.discretizes
    return _by_feature(table, labelings, alone, score_alone, best_cuts, runner)


def least_squared_errors(table: ReliefTable, outcomes: Reals, runner: Runner) -> Reals:
    """Labelings × features: the outcome's variance within the sides of the best split."""

    def of_levels(_: int, values: Reals, outcome: Reals) -> float:
        levels = np.unique(values, return_inverse=True)[1]
        means = np.bincount(levels, outcome) / np.bincount(levels)
        by_mean = np.argsort(np.argsort(means, kind="stable"))[levels]
        order = np.argsort(by_mean, kind="stable")
        return float(_errors_of_best_cuts(by_mean[None, order], outcome[None, order])[0])

    centred = outcomes - outcomes.mean(axis=1, keepdims=True)
    errors = _by_feature(table, centred, table.levels > 2, of_levels, _errors_of_best_cuts, runner)
    return np.nan_to_num(errors, nan=_NO_SPLIT)


def _by_feature(
    table: ReliefTable,
    outcomes: NDArray[Any],
    alone: Mask,
    score_alone: Callable[[int, Reals, NDArray[Any]], float],
    score_sorted: Callable[[Reals, NDArray[Any]], Reals],
    runner: Runner,
) -> Reals:
    """Score features one by one, on their complete rows, or many at once, each sorted by value."""
    scores = np.full((len(outcomes), table.n_features), np.nan)

    def fill(features: Indices) -> None:
        if not alone[f := int(features[0])]:
            order = np.argsort(table.values[features], axis=1, kind="stable")
            values = table.values[features[:, None], order]
            scores[:, features] = [score_sorted(values, outcome[order]) for outcome in outcomes]
        elif (present := ~np.isnan(table.values[f])).any():
            values = table.values[f, present]
            scores[:, f] = [score_alone(f, values, outcome[present]) for outcome in outcomes]

    together = np.flatnonzero(~alone)
    blocks = [together[a:b] for a, b in blocks_of(len(together), table.n_rows, share=1 / 128)]
    runner.map(fill, [*blocks, *np.flatnonzero(alone)[:, None]], PROGRESS_LABEL)
    return scores


@np.errstate(divide="ignore", invalid="ignore")
def _errors_of_best_cuts(values: NDArray[Any], outcomes: Reals) -> Reals:
    """For features × rows, sorted by value with missing ones last."""
    present = ~np.isnan(values)
    outcomes = np.where(present, outcomes, 0)
    n_rows, n_low = present.sum(axis=1, keepdims=True), np.arange(1, values.shape[1])
    sums = np.cumsum(outcomes, axis=1)
    low, high = sums[:, :-1], sums[:, -1:] - sums[:, :-1]
    explained = low**2 / n_low + high**2 / (n_rows - n_low)
    best = _best(explained, values[:, :-1] < values[:, 1:])
    return np.asarray((np.square(outcomes).sum(axis=1) - best) / n_rows[:, 0])


def _myopic_of_best_cuts(values: Reals, labels: Codes, least_rows: float) -> Reals:
    """For features × rows, sorted by value with missing ones last."""
    present = ~np.isnan(values)
    n_rows, n_low = present.sum(axis=1, keepdims=True), np.arange(1, values.shape[1])
    same_both, same_class = np.zeros((len(values), len(n_low))), np.zeros(n_rows.shape)
    for c in np.flatnonzero(np.bincount(labels[0])):
        counts = np.cumsum((labels == c) & present, axis=1)
        low, total = counts[:, :-1], counts[:, -1:]
        same_both += low**2 + (total - low) ** 2
        same_class += total**2
    scores = _myopic(same_both, n_low**2 + (n_rows - n_low) ** 2, same_class, n_rows)
    roomy = (least_rows <= n_low) & (n_low < np.floor(n_rows - least_rows))
    return _best(scores, roomy & (values[:, :-1] < values[:, 1:]))


def _myopic_of_levels(levels: Indices, n_levels: int, labels: Codes) -> float:
    counts = _cross_table(levels, n_levels, labels)
    sizes = counts.sum(axis=1)
    if n_levels < 2 or not sizes.all():
        return np.nan
    same = (np.square(part).sum() for part in (counts, sizes, counts.sum(axis=0)))
    return float(_myopic(next(same), next(same), next(same), len(labels)))


def _myopic_of_intervals(values: Reals, cuts: Reals, labels: Codes, lookahead: int) -> float:
    """Add the best of the remaining cuts until `lookahead` + 1 in a row have brought no gain."""
    ordered = np.sort(cuts)
    counts = _cross_table(np.searchsorted(ordered, values) + 1, len(cuts) + 2, labels)
    below = np.cumsum(counts, axis=0)  # Row i counts the classes up to the i-th cut, from 1.
    same_class = np.square(below[-1]).sum()
    candidates, chosen = np.searchsorted(ordered, cuts) + 1, np.array([0, len(cuts) + 1])
    same_both, same_value, best, idle = same_class, len(labels) ** 2, -np.inf, 0
    while len(candidates) and idle <= lookahead:
        interval = np.searchsorted(chosen, candidates)
        low = below[candidates] - below[chosen[interval - 1]]
        high = below[chosen[interval]] - below[candidates]
        both = same_both - 2 * (low * high).sum(axis=1)
        value = same_value - 2 * low.sum(axis=1) * high.sum(axis=1)
        scores = _myopic(both, value, same_class, len(labels))
        tied = np.flatnonzero(scores >= less_rounding(scores.max()))
        if not len(tied):
            break
        ends = np.sort(np.column_stack([np.tile(chosen, (len(tied), 1)), candidates[tied]]))
        rounded = _as_corelearn_rounds(np.diff(below[ends], axis=1))
        pick, score = tied[rounded.argmax()], rounded.max()
        same_both, same_value = both[pick], value[pick]
        best, idle = (score, 0) if score > best else (best, idle + 1)
        chosen = np.insert(chosen, interval[pick], candidates[pick])
        candidates[pick] = candidates[-1]
        candidates = candidates[:-1]
    return float(best) if best > -np.inf else np.nan


@np.errstate(invalid="ignore")
def _as_corelearn_rounds(counts: Indices) -> Reals:
    """`_myopic` of partitions × intervals × classes. Its last bits choose among equal cuts."""
    sizes, n_rows = counts.sum(axis=2), counts[0].sum()
    alike = sum_in_order(np.square(counts[0].sum(axis=0) / n_rows))
    within, shares = sum_in_order(np.square(counts / sizes[..., None])), np.square(sizes / n_rows)
    same_value = sum_in_order(shares)
    gain = sum_in_order(shares * np.nan_to_num(within)) / same_value - alike
    return np.asarray(same_value / alike / (1 - alike) * gain)


@np.errstate(divide="ignore", invalid="ignore")
def _myopic(same_both: Any, same_value: Any, same_class: Any, n_rows: Any) -> Reals:
    """From the ordered pairs of rows that agree in value and class, in value, and in class."""
    pairs = np.square(n_rows, dtype=np.float64)
    alike = same_class / pairs
    return np.asarray((same_both - same_value * alike) / pairs / (alike * (1 - alike)))


def _cross_table(levels: Indices, n_levels: int, labels: Codes) -> Indices:
    n_classes = int(labels.max()) + 1
    counts = np.bincount(levels * n_classes + labels, minlength=n_levels * n_classes)
    return counts.reshape(n_levels, n_classes)


def _best(scores: Reals, allowed: Mask) -> Reals:
    return np.asarray(np.fmax.reduce(scores, axis=1, where=allowed, initial=np.nan))
