"""A fast path to the neighbours of many labelings of a table with missing values. Loads numba."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from polars_tsp._core.parallel import Runner, block_length, spans
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.relief.gaps import (
    LANES,
    Gaps,
    fill_imputed_distances,
    fill_stand_ins,
    list_distinct,
)
from polars_tsp._kernels.relief.neighbours import Neighbours
from polars_tsp.relief.metric import Metric
from polars_tsp.relief.neighbourhoods import KNearest
from polars_tsp.relief.neighbours import ListRule, Search, empty_lists, nearest_by_class, weighed
from polars_tsp.relief.options import Settings
from polars_tsp.relief.scan import PROGRESS_LABEL, targets_a_block
from polars_tsp.relief.table import ReliefTable
from polars_tsp.stats.arrays import Indices, Reals

# Past these, it is quicker to measure every row anew.
_MOST_MISSING = 0.25
_MOST_NEIGHBOURS = 128
_MOST_CLASSES = 12
_MOST_IN_DOUBT = 0.6
_MOST_BLOCKS = 8  # Of memory.


@dataclass
class KnownDistances:
    """The part of the distances that no labeling changes: that between values that are present."""

    table: ReliefTable
    distances: Reals
    """Rows × rows, padded to whole lanes."""
    gaps: Gaps
    helpful: bool = True
    """Whether few enough rows tie. It decides the method, and never a result."""

    @classmethod
    def of(
        cls, table: ReliefTable, n_classes: int, settings: Settings, runner: Runner
    ) -> Self | None:
        """None where they cannot help, or where weights need the exact distances."""
        rule, n_rows = settings.estimator.neighbourhood, table.n_rows
        features = np.flatnonzero(np.isnan(table.values).T)
        if (
            type(rule) is not KNearest
            or rule.power
            or settings.estimator.merit
            or rule.size(n_rows, settings) > _MOST_NEIGHBOURS
            or n_classes > _MOST_CLASSES
            or len(features) > _MOST_MISSING * table.values.size
            or n_rows * max(n_rows, n_classes * table.n_features) > block_length(1, _MOST_BLOCKS)
        ):
            return None
        metric = Metric.of(table, np.zeros(n_rows, np.int32), settings)
        metric.imputation.mismatch[:] = 0
        distances = aligned_zeros((n_rows, -(-n_rows // LANES) * LANES), np.float64)

        def measure(span: tuple[int, int]) -> None:
            distances[slice(*span), :n_rows] = metric.distances(np.arange(*span))

        blocks = spans(n_rows, targets_a_block(n_rows, table.n_features, rule))
        runner.map(measure, blocks, PROGRESS_LABEL)
        if np.isinf(distances.max()):  # A range of a few denormal numbers has no finite slope.
            return None
        starts = features.searchsorted(np.arange(n_rows + 1) * table.n_features)
        return cls(table, distances, Gaps(features % table.n_features, starts))

    def search(self, metric: Metric, sizes: Indices, places: ListRule) -> Search:
        """`nearest_by_class` of some targets under the metric's classes, after rough distances."""
        classes, k = metric.imputation.classes, len(places.weights)
        (n_features, n_rows), width = self.table.values.shape, self.distances.shape[1]
        stand_ins = aligned_zeros((len(sizes), n_features, width), np.float64)
        fill_stand_ins(metric.imputation, stand_ins)
        barred = aligned_zeros((len(sizes), width), np.float64)
        barred[:] = np.inf
        barred[classes, np.arange(n_rows)] = 0
        # Each of four sums rounds once a feature, by half a unit in the last place at most.
        farthest = n_features + 1.0
        error = 4 * farthest * float(np.spacing(farthest))

        def find(targets: Indices) -> tuple[Reals, Neighbours]:
            rough = np.empty((len(targets), width))
            fill_imputed_distances(self.distances, self.gaps, stand_ins, classes, targets, rough)
            found = empty_lists(len(targets), 1, places.room(sizes))
            doubtful = list_distinct(rough, barred, k, farthest, error, found)
            weighed(rough, found, places)
            if len(again := targets[doubtful]):
                self.helpful &= len(again) <= max(2, _MOST_IN_DOUBT * len(targets))
                exact = nearest_by_class(
                    metric.distances(again), again, classes[None], sizes, places
                )
                found.rows[doubtful], found.weights[doubtful] = exact.rows, exact.weights
                found.counts[doubtful], found.totals[doubtful] = exact.counts, exact.totals
            return rough[:, :n_rows], found

        return find
