"""The differences between rows of a table, in the form that the kernels take."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from polars_tsp._core.limits import require_memory
from polars_tsp._kernels.relief import TILE
from polars_tsp.relief.table import ReliefTable
from polars_tsp.relief.tuning import Tuning
from polars_tsp.stats.arrays import Codes, Indices, Reals

if TYPE_CHECKING:
    from polars_tsp._kernels.relief.differences import Imputation, Ramps
    from polars_tsp.relief.neighbours import ListRule, Search


@dataclass(frozen=True)
class Metric:
    table: ReliefTable
    ramps: "Ramps"
    imputation: "Imputation"
    order: Indices
    """Nominal features are added first. The order shows in the last bit, and so in ties."""
    shortcut: "Callable[[Indices, ListRule], Search] | None" = field(default=None, kw_only=True)
    """A quicker way to the nearest rows of classes of some sizes, where there is one."""

    @classmethod
    def of(cls, table: ReliefTable, classes: Codes, settings: Tuning) -> Self:
        """`classes` only serve to impute missing values."""
        order = np.argsort(table.levels == 0, kind="stable")
        return cls(table, ramps_of(table, settings), _imputation(table, classes), order)

    def distances(self, targets: Indices) -> Reals:
        """Targets × rows."""
        from polars_tsp._kernels.relief.differences import add_distances

        distances = np.zeros((len(targets), self.table.n_rows))
        add_distances(
            self.table.values, self.order, self.ramps, self.imputation, targets, distances
        )
        return distances


def ramps_of(table: ReliefTable, settings: Tuning) -> "Ramps":
    """Padded to whole tiles with features on which any two rows differ by 1."""
    from polars_tsp._kernels.relief.differences import Ramps

    numeric, extent = table.levels == 0, table.divisor
    low, high = np.zeros((2, -(-table.n_features // TILE) * TILE))
    low[: len(extent)] = np.where(numeric, extent * settings.num_attr_proportion_equal, 0)
    high[: len(extent)] = np.where(numeric, extent * settings.num_attr_proportion_different, 1)
    with np.errstate(divide="ignore", over="ignore"):
        return Ramps(low, high, 1 / (high - low))


def label_free_imputation(
    table: ReliefTable, difference_on: Callable[[int], float]
) -> "Imputation":
    """A missing value differs from any other by `difference_on` its feature."""
    imputation = _imputation(table, np.zeros(table.n_rows, np.int32))
    for f in np.flatnonzero(np.diff(imputation.missing_starts)).tolist():
        imputation.mismatch[0, imputation.cells[f]] = difference_on(f)
    return imputation


def _imputation(table: ReliefTable, classes: Codes) -> "Imputation":
    from polars_tsp._kernels.relief.differences import Imputation, fill_mismatch

    if table.complete:
        none = np.empty(0, np.int64)
        return Imputation(np.empty((0, 0), np.int32), np.empty((0, 0)), classes, none, none)
    cells, cell_starts, missing_rows = table.cells
    shape = (int(classes.max()) + 1, int(cell_starts[-1]))
    require_memory(
        8 * shape[0] * shape[1],
        f"Imputing missing values for {shape[0]:,} classes",
        "Fill them in, or use fewer classes or features.",
    )
    mismatch = np.zeros(shape)
    fill_mismatch(cells, cell_starts, classes, mismatch)
    starts = np.searchsorted(missing_rows, np.arange(table.n_features + 1) * table.n_rows)
    return Imputation(cells, mismatch, classes, missing_rows % table.n_rows, starts)
