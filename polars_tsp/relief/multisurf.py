"""MultiSURF, with skrebate's differences: a row's neighbours are all that are unusually near."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.relief import TILE
from polars_tsp.relief.metric import Metric, label_free_imputation
from polars_tsp.relief.neighbourhoods import Finder, NeighbourBlock, Neighbourhood
from polars_tsp.relief.table import ReliefTable
from polars_tsp.relief.tuning import Tuning
from polars_tsp.stats.arrays import Codes, Indices, Mask, Reals
from polars_tsp.stats.permutations import ROUNDING

if TYPE_CHECKING:
    from polars_tsp._kernels.relief.differences import Ramps

_MOST_LEVELS = 10
_ROWS_TO_PEEK_AT = 16


@dataclass(frozen=True)
class LinearMetric(Metric):
    """A number differs by its gap over the range. `order` lists the `n_nominal` others first."""

    n_nominal: int
    linear: "Ramps"

    def distances(self, targets: Indices) -> Reals:
        distances = np.zeros((len(targets), self.table.n_rows))
        if self.n_nominal:
            self._add(self.order[: self.n_nominal], targets, distances, nominal=True)
            distances *= self.table.n_features / self.n_nominal
        self._add(self.order[self.n_nominal :], targets, distances, nominal=False)
        return distances

    def _add(self, features: Indices, targets: Indices, distances: Reals, nominal: bool) -> None:
        from polars_tsp._kernels.relief.differences import add_distances
        from polars_tsp._kernels.relief.radius import add_linear_distances

        values, least, slope = self.table.values, self.table.minimum, self.linear.slope
        if self.table.complete:
            add_linear_distances(values, features, least, slope, nominal, targets, distances)
        else:
            add_distances(values, features, self.linear, self.imputation, targets, distances)


class WithinRadius(Neighbourhood):
    """The rows nearer than the target's mean distance less half its standard deviation."""

    imputes_by_class = False

    def options(self) -> set[str]:
        return set()

    def metric(self, table: ReliefTable, classes: Codes, settings: Tuning) -> Metric:
        from polars_tsp._kernels.relief.differences import Ramps

        nominal = (table.levels > 0) | _has_few_values(table)
        numeric, extent = np.flatnonzero(~nominal), table.extent[~nominal]
        # Any gap between nominal values, and none between equal ones, reaches the smallest double.
        high = np.full(-(-table.n_features // TILE) * TILE, np.nextafter(0, 1))
        low, slope = np.zeros((2, len(high)))
        high[table.n_features :] = np.inf
        high[numeric], slope[numeric] = np.inf, 1 / extent
        linear = scored = Ramps(low, high, slope)
        if nominal.any():  # Beside those, a gap of over a standard deviation scores as 1.
            scored = Ramps(low, high.copy(), slope)
            scored.high[numeric] = np.nextafter(np.nanstd(table.values[numeric], axis=1), np.inf)
        order = np.argsort(~nominal, kind="stable")
        imputation = label_free_imputation(
            table, lambda f: _mean_difference(table.values[f], slope[f])
        )
        return LinearMetric(table, scored, imputation, order, int(nominal.sum()), linear)

    def finder(
        self, metric: Metric, labelings: NDArray[Any], sizes: Indices, settings: Tuning
    ) -> Finder:
        from polars_tsp._kernels.relief.radius import list_within

        outcomes, others = labelings.astype(np.float64), max(1, labelings.shape[1] - 1)
        # Amounts are a hit within a standard deviation, and a miss beyond.
        spread = 1.0 if len(sizes) else float(np.sort(outcomes[0]).std(ddof=others > 1))
        misses = int(np.count_nonzero(sizes)) - 1 if len(sizes) else 1

        def find(targets: Indices) -> NeighbourBlock:
            distances = metric.distances(targets)
            distances[np.arange(len(targets)), targets] = 0
            mean = distances.sum(axis=1) / others
            variance = np.einsum("tr,tr->t", distances, distances) / others - mean**2
            radii = mean * (1 - ROUNDING) - np.sqrt(variance.clip(0)) / 2
            lists = list_within(
                distances, radii, targets, outcomes, spread, len(sizes) or 1, misses
            )
            return NeighbourBlock(targets, distances, lists, np.ones_like(lists.totals), -np.inf)

        return find


def _has_few_values(table: ReliefTable) -> Mask:
    def few(values: Reals) -> Mask:
        ordered = np.sort(values, axis=1)
        return np.asarray((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) < _MOST_LEVELS)

    found = few(table.values[:, :_ROWS_TO_PEEK_AT])
    found[found] = few(table.values[found])
    return found


def _mean_difference(values: Reals, slope: float) -> float:
    """Between two of a feature's values. A nominal one has no `slope`."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    shares = counts / counts.sum()
    below = np.cumsum(shares)[:-1]
    return float(
        2 * slope * np.diff(levels) @ (below * (1 - below)) if slope else 1 - shares @ shares
    )
