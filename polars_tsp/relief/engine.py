"""From a table and its labelings to scores: picks the method, and spreads the work on threads."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, spans
from polars_tsp.relief.binary import best_by_source, two_level_features
from polars_tsp.relief.boolean import bit_rule, boolean_scores, pack
from polars_tsp.relief.classification import class_scores
from polars_tsp.relief.draws import Draws
from polars_tsp.relief.options import Settings
from polars_tsp.relief.regression import regression_scores
from polars_tsp.relief.splits import myopic_scores
from polars_tsp.relief.sweep import Sweep
from polars_tsp.relief.table import Reals, ReliefTable

Job: TypeAlias = Callable[[Runner], Reals]

_SHORT_JOB_WORK = 4 * 10**8
_BUNDLE_WORK = 10**8
_MOST_IN_A_BUNDLE = 32
_BUNDLES_A_THREAD = 16


def run_jobs(jobs: Iterator[Job], count: int, work: int, runner: Runner) -> Iterator[Reals]:
    """The results of `count` jobs of about `work` each, in order.

    Jobs are taken from the iterator on the caller's thread, a round at a time, so making one may
    draw random numbers. Many short jobs get a thread each; otherwise each job gets all threads.
    """
    short = work <= _SHORT_JOB_WORK and count >= 4 * runner.threads
    bundle = max(1, min(_MOST_IN_A_BUNDLE, _BUNDLE_WORK // work, count // (4 * runner.threads)))

    def run_round(span: tuple[int, int]) -> list[list[Reals]]:
        taken = list(islice(jobs, span[1] - span[0]))
        if not short:
            return [[job(runner) for job in taken]]
        bundles = [taken[a:b] for a, b in spans(len(taken), bundle)]
        return runner.map(lambda some: [job(Runner()) for job in some], bundles)

    rounds = spans(count, bundle * _BUNDLES_A_THREAD * runner.threads if short else 1)
    in_turn = Runner(1, runner.progress and count > 1)
    for bundles in in_turn.stream(run_round, rounds, "Relief permutations"):
        for results in bundles:
            yield from results


def score_labelings(
    table: ReliefTable,
    outcomes: NDArray[Any],
    n_classes: int,
    draws: Draws,
    settings: Settings,
    runner: Runner,
) -> Reals:
    """Labelings × features, NaN for no score.

    Several `outcomes` must be permutations of each other, and if they are classes, then the table
    must be complete or the estimator myopic: they share one set of distances.
    """
    scores = np.full((len(outcomes), table.n_features), np.nan)
    kept = table.has_values
    if kept.any() and (draws.targets is None or len(draws.targets)):
        positions = np.cumsum(kept) - 1
        cuts = {int(positions[f]): drawn for f, drawn in draws.cuts.items()}
        draws = Draws(draws.rows, cuts, draws.targets)
        scores[:, kept] = _score(table.select(kept), outcomes, n_classes, draws, settings, runner)
    scores[np.isinf(scores)] = np.nan
    return scores


def _score(
    table: ReliefTable,
    outcomes: NDArray[Any],
    n_classes: int,
    draws: Draws,
    settings: Settings,
    runner: Runner,
) -> Reals:
    whole_outcome, rule = outcomes[0], settings.estimator.neighbourhood
    if draws.rows is not None:
        table, outcomes = table.sample(draws.rows), outcomes.take(draws.rows, axis=1)
    targets = np.arange(table.n_rows) if draws.targets is None else draws.targets

    if not rule:
        return _myopic(table, outcomes, draws, settings, runner)

    def by_neighbours(scored: ReliefTable) -> Reals:
        classes = outcomes[0] if n_classes else np.zeros(table.n_rows, np.int32)
        metric = rule.metric(table, classes, settings)
        scored_metric = metric if scored is table else rule.metric(scored, classes, settings)
        sizes = np.bincount(whole_outcome if n_classes else classes[:0], minlength=n_classes)
        find = rule.finder(metric, outcomes, sizes, settings)
        sweep = Sweep(rule, find, metric, scored_metric, targets, settings, runner)
        if settings.estimator.task == "regression":
            return regression_scores(sweep, outcomes, whole_outcome)
        return class_scores(sweep, int(np.bincount(classes).max()))

    if settings.binary_evaluation:
        return _through_two_levels(table, len(outcomes), draws, settings, by_neighbours)
    if n_classes and (by_bits := bit_rule(settings)) and table.boolean:
        words = pack(table.values.T == 1)
        scores = [
            boolean_scores(words, y, n_classes, targets, by_bits, settings, runner)
            for y in outcomes
        ]
        return np.array(scores)[:, : table.n_features]
    return by_neighbours(table)


def _myopic(
    table: ReliefTable,
    labelings: NDArray[np.int32],
    draws: Draws,
    settings: Settings,
    runner: Runner,
) -> Reals:
    def score(features: ReliefTable) -> Reals:
        return myopic_scores(features, labelings, draws.cuts, settings, runner)

    scores = score(table)
    if settings.binary_evaluation and (nominal := table.levels > 0).any():
        part = table.select(nominal)
        scores[:, nominal] = _through_two_levels(part, len(labelings), draws, settings, score)
    return scores


def _through_two_levels(
    table: ReliefTable,
    n_labelings: int,
    draws: Draws,
    settings: Settings,
    score: Callable[[ReliefTable], Reals],
) -> Reals:
    derived, sources = two_level_features(table, draws.cuts, settings)
    scores = score(derived) if len(sources) else np.empty((n_labelings, 0))
    return best_by_source(scores, sources, table.n_features)
