"""From a table and its labelings to scores: picks the method, and spreads the work on threads."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, spans
from polars_tsp.relief.binary import best_by_source, two_level_features
from polars_tsp.relief.boolean import bit_rule, boolean_scores
from polars_tsp.relief.classification import class_scores
from polars_tsp.relief.draws import Draws
from polars_tsp.relief.neighbourhoods import Neighbourhood
from polars_tsp.relief.options import Settings
from polars_tsp.relief.regression import regression_scores
from polars_tsp.relief.scan import NeighbourScan
from polars_tsp.relief.splits import myopic_scores
from polars_tsp.relief.table import ReliefTable
from polars_tsp.stats.arrays import Indices, Reals

if TYPE_CHECKING:
    from polars_tsp.relief.gaps import KnownDistances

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
    known: "KnownDistances | None" = None,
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
        table, whole_outcome = table.select(kept), outcomes[0]
        if draws.rows is not None:
            table, outcomes = table.sample(draws.rows), outcomes.take(draws.rows, axis=1)
        targets = np.arange(table.n_rows) if draws.targets is None else draws.targets
        scorer = _Scorer(outcomes, whole_outcome, n_classes, targets, cuts, settings, runner, known)
        scores[:, kept] = scorer.scores(table)
    scores[np.isinf(scores)] = np.nan
    return scores


class _Scorer(NamedTuple):
    outcomes: NDArray[Any]
    whole_outcome: NDArray[Any]
    """The first labeling, before rows were sampled."""
    n_classes: int
    targets: Indices
    cuts: dict[int, Reals]
    settings: Settings
    runner: Runner
    known: "KnownDistances | None"

    def scores(self, table: ReliefTable) -> Reals:
        if not (rule := self.settings.estimator.neighbourhood):
            scores = self.myopic(table)
            if self.settings.binary_evaluation and (nominal := table.levels > 0).any():
                scores[:, nominal] = self.binarized(table.select(nominal), self.myopic)
            return scores
        if self.settings.binary_evaluation:
            return self.binarized(table, partial(self.by_neighbours, rule, table))
        if self.n_classes and (by_bits := bit_rule(self.settings)) and table.boolean:
            rest = self.n_classes, self.targets, by_bits, self.settings, self.runner
            return np.array([boolean_scores(table.values.T == 1, y, *rest) for y in self.outcomes])
        return self.by_neighbours(rule, table, table)

    def by_neighbours(self, rule: Neighbourhood, table: ReliefTable, scored: ReliefTable) -> Reals:
        outcomes, whole_outcome, n_classes, targets, _, settings, runner, known = self
        classes = outcomes[0] if n_classes else np.zeros(table.n_rows, np.int32)
        metric = rule.metric(table, classes, settings)
        if known and known.table is table and known.helpful:
            metric = replace(metric, shortcut=partial(known.search, metric))
        scored_metric = metric if scored is table else rule.metric(scored, classes, settings)
        sizes = np.bincount(whole_outcome if n_classes else classes[:0], minlength=n_classes)
        find = rule.finder(metric, outcomes, sizes, settings)
        scan = NeighbourScan(rule, find, metric, scored_metric, targets, settings, runner)
        if settings.estimator.is_rrelief:
            return regression_scores(scan, outcomes, whole_outcome)
        return class_scores(scan, int(np.bincount(classes).max()))

    def myopic(self, table: ReliefTable) -> Reals:
        return myopic_scores(table, self.outcomes, self.cuts, self.settings, self.runner)

    def binarized(self, table: ReliefTable, score: Callable[[ReliefTable], Reals]) -> Reals:
        derived, sources = two_level_features(table, self.cuts, self.settings)
        scores = score(derived) if len(sources) else np.empty((len(self.outcomes), 0))
        return best_by_source(scores, sources, table.n_features)
