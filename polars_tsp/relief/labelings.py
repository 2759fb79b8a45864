"""A checked call: features, target and settings, ready to score under any labeling."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, spans
from polars_tsp.data.columns import Features, require_features
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.relief.boolean import bit_rule
from polars_tsp.relief.draws import Draws, count_targets, make_draws, may_draw
from polars_tsp.relief.engine import Job, run_jobs, score_labelings
from polars_tsp.relief.options import Settings
from polars_tsp.relief.scan import labelings_a_scan, scoring_work
from polars_tsp.relief.table import ReliefTable, relief_table
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.permutations import draw_permutations
from polars_tsp.stats.r_random import RStream
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.relief.gaps import KnownDistances


@dataclass(frozen=True)
class Scoring:
    table: ReliefTable
    """Every row of the frame, and every chosen feature."""
    features: Features
    """Those with a value in some row that has a target."""
    reported: NDArray[np.bool_]
    """Where they are in `table`."""
    outcome: Outcome
    settings: Settings

    @classmethod
    def of(cls, X: FeatureMatrix, chosen: Features, outcome: Outcome, settings: Settings) -> Self:
        require_features(chosen, 1, X.shape[0])
        table = relief_table(X)
        reported = table.subset(outcome.present).has_values
        empty = dict.fromkeys(compress(chosen.names, ~reported), "all missing")
        names = list(compress(chosen.names, reported))
        features = Features(names, chosen.left_out | empty)
        require_features(features, 1, X.shape[0])
        if outcome.present.all():
            table, reported = table.select(reported), reported[reported]
        return cls(table, features, reported, outcome, settings)

    def scores(
        self, nperm: int, strata: NDArray[np.int32], stream: RStream, runner: Runner
    ) -> Reals:
        """Features × labelings: the real one, then `nperm` permutations within `strata`."""
        batches = spans(1 + nperm, self._labelings_a_job())
        work = batches[0][1] * scoring_work(self.table.n_rows, self.table.n_features, self.settings)
        jobs = self._jobs(batches, strata, stream, self._known_distances(nperm, runner))
        results = run_jobs(jobs, len(batches), work, runner)
        scores = np.empty((len(self.features.names), 1 + nperm))
        for (start, stop), result in zip(batches, results, strict=True):
            scores[:, start:stop] = result[:, self.reported].T
        return scores

    @property
    def _imputes_by_class(self) -> bool:
        rule = (estimator := self.settings.estimator).neighbourhood
        return bool(rule and rule.imputes_by_class and not estimator.is_rrelief)

    def _known_distances(self, nperm: int, runner: Runner) -> "KnownDistances | None":
        """Where labelings impute differently, but have the same rows, and repay the work."""
        table, settings, n_classes = self.table, self.settings, len(self.outcome.classes)
        if (
            nperm * count_targets(table.n_rows, settings) < 2 * table.n_rows
            or not self._imputes_by_class
            or table.complete
            or not self.outcome.present.all()
            or 0 < settings.attr_evaluation_instances < table.n_rows
        ):
            return None
        from polars_tsp.relief.gaps import KnownDistances

        return KnownDistances.of(table, n_classes, settings, runner)

    def _labelings_a_job(self) -> int:
        """More than one where they can share their distances."""
        table, settings, n_classes = self.table, self.settings, len(self.outcome.classes)
        if (
            (self._imputes_by_class and not table.complete)
            or not self.outcome.present.all()
            or may_draw(table.n_rows, settings)
            or settings.binary_evaluation
            or (not settings.estimator.is_rrelief and bit_rule(settings) and table.boolean)
        ):
            return 1
        return labelings_a_scan(table.n_rows, table.n_features, n_classes, settings)

    def _jobs(
        self,
        batches: list[tuple[int, int]],
        strata: NDArray[np.int32],
        stream: RStream,
        known: "KnownDistances | None",
    ) -> Iterator[Job]:
        """As in R, each labeling is drawn, targets that are missing included, then its draws."""
        n_classes, n_rows = len(self.outcome.classes), int(self.outcome.present.sum())
        for start, stop in batches:
            orders = np.arange(len(strata))[None][: start == 0]
            if count := stop - max(start, 1):
                orders = np.vstack([orders, draw_permutations(stream, strata, count)])
            rows = self.outcome.present[orders[0]]
            outcomes, draws = self.outcome.values[orders.compress(rows, axis=1)], Draws()
            if may_draw(n_rows, self.settings):
                table = self.table.subset(rows)
                draws = make_draws(table, outcomes[0], n_classes, self.settings, stream)
            yield partial(self._score, rows, outcomes, draws, known)

    def _score(
        self,
        rows: NDArray[np.bool_],
        outcomes: NDArray[Any],
        draws: Draws,
        known: "KnownDistances | None",
        runner: Runner,
    ) -> Reals:
        table, n_classes = self.table.subset(rows), len(self.outcome.classes)
        return score_labelings(table, outcomes, n_classes, draws, self.settings, runner, known)
