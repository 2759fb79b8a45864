"""The rules that say who a row's neighbours are, and what each list of them counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.relief import TILE
from polars_tsp.relief.costs import Costs, class_factors, hit_and_miss_factors
from polars_tsp.relief.metric import Metric
from polars_tsp.relief.table import EPSILON, ReliefTable
from polars_tsp.relief.tuning import Tuning
from polars_tsp.stats.arrays import Codes, Indices, Reals

if TYPE_CHECKING:
    from polars_tsp._kernels.relief.neighbours import Neighbours
    from polars_tsp._kernels.relief.sums import Tiles

_FEW_CLASSES = 4


class NeighbourBlock(NamedTuple):
    """Some targets, with their distances and neighbours, and what each list of those counts."""

    targets: Indices
    distances: Reals
    lists: "Neighbours"
    factors: Reals
    tolerance: float = 0.0
    """A list whose weighted differences add up to no more than this counts as 0."""


Finder: TypeAlias = Callable[[Indices], NeighbourBlock]


class Neighbourhood(ABC):
    costs: Costs = "none"
    """How the cost of errors weighs each class's list."""
    passes = 1
    """Its work, against that of k neighbours."""
    imputes_by_class = True
    """Whether missing values make the distances depend on the classes."""

    def options(self) -> set[str]:
        """Those that affect it."""
        return {"ties", "num_attr_proportion_equal", "num_attr_proportion_different"}

    def size(self, n_rows: int, settings: Tuning) -> int:
        """The places in a list, ties aside."""
        return max(1, n_rows - 1)

    def depth(self, longest: int) -> int:
        """How many lengths of list are scored. A feature gets its best."""
        return 1

    def metric(self, table: ReliefTable, classes: Codes, settings: Tuning) -> Metric:
        return Metric.of(table, classes, settings)

    @abstractmethod
    def finder(
        self, metric: Metric, labelings: NDArray[Any], sizes: Indices, settings: Tuning
    ) -> Finder:
        """For permutations of one labeling. `sizes` are its classes', before rows were sampled."""

    def add(self, table: "Tiles", found: NeighbourBlock, shared: bool, sums: Reals) -> None:
        """Add each list's mean difference, times its factor, to labelings × depth × features."""
        from polars_tsp._kernels.relief.sums import add_means, add_unshared_means

        lists = found.targets, found.lists, found.factors
        if len(sums) == 1:
            add_unshared_means(table, lists, found.tolerance, np.empty(TILE), sums)
        else:
            add_means(table, lists, found.tolerance, sums)


@dataclass(frozen=True)
class HitAndMiss(Neighbourhood):
    """The nearest row of the target's class, and the nearest of any other."""

    costs: Costs = "none"

    def size(self, n_rows: int, settings: Tuning) -> int:
        return 1

    def finder(
        self, metric: Metric, labelings: NDArray[Any], sizes: Indices, settings: Tuning
    ) -> Finder:
        from polars_tsp.relief.neighbours import hit_and_miss

        factors = hit_and_miss_factors(sizes, self.costs, settings)

        def find(targets: Indices) -> NeighbourBlock:
            distances = metric.distances(targets)
            lists = hit_and_miss(distances, targets, labelings, settings.ties == "shared")
            return NeighbourBlock(
                targets, distances, lists, factors.take(labelings.T[targets], axis=0)
            )

        return find


@dataclass(frozen=True)
class KNearest(Neighbourhood):
    """The k nearest rows of each class, or of all for a numeric target."""

    weights: Literal["equal", "rank", "distance"] = "equal"
    power: int = 0
    """Of the distance by which a weight is divided."""
    costs: Costs = "none"

    def options(self) -> set[str]:
        own = {"k_nearest_equal" if self.weights == "equal" else "k_nearest_exp_rank"}
        falling = {"quotient_exp_rank_distance"} if self.weights == "rank" else set()
        return super().options() | own | falling

    def size(self, n_rows: int, settings: Tuning) -> int:
        k = settings.k_nearest_equal if self.weights == "equal" else settings.k_nearest_exp_rank
        return min(k or n_rows, super().size(n_rows, settings))

    def by_rank(self, n_rows: int, settings: Tuning) -> Reals:
        """The weight of each of the k places."""
        k = self.size(n_rows, settings)
        if self.weights != "rank":
            return np.ones(k)
        with np.errstate(over="ignore"):
            return np.exp(-np.square(np.arange(k) / settings.quotient_exp_rank_distance))

    def finder(
        self, metric: Metric, labelings: NDArray[Any], sizes: Indices, settings: Tuning
    ) -> Finder:
        from polars_tsp.relief.nearby import grid_of, nearby_distances
        from polars_tsp.relief.neighbours import ListRule, nearest_by_class, nearest_rows

        places = ListRule(
            self.by_rank(labelings.shape[1], settings),
            self.power,
            settings.ties == "shared",
            self._by_heap(metric.table, len(sizes)),
        )

        def among_all(targets: Indices) -> NeighbourBlock:
            lists = nearest_rows(distances := metric.distances(targets), targets, places)
            return NeighbourBlock(targets, distances, lists, np.ones_like(lists.totals))

        if not len(sizes):
            return among_all
        sizes, k = np.bincount(labelings[0], minlength=len(sizes)), len(places.weights)
        factors = class_factors(sizes, self.costs, settings)
        grid = grid_of(metric, labelings[0], len(sizes), k) if len(labelings) == 1 else None

        def search(targets: Indices) -> tuple[Reals, "Neighbours"]:
            near = grid and nearby_distances(metric, grid, targets, k)
            distances, orders = near or (metric.distances(targets), None)
            return distances, nearest_by_class(distances, targets, labelings, sizes, places, orders)

        chosen = metric.shortcut(sizes, places) if metric.shortcut else search

        def by_class(targets: Indices) -> NeighbourBlock:
            distances, lists = chosen(targets)
            by_list = factors.take(labelings.T[targets], axis=0)
            return NeighbourBlock(targets, distances, lists, by_list, EPSILON)

        return by_class

    def _by_heap(self, table: ReliefTable, n_classes: int) -> bool:
        """Missing values leave one labeling, for which the heap is quicker than a sort."""
        return n_classes <= _FEW_CLASSES and not table.complete


@dataclass(frozen=True)
class EveryK(KNearest):
    """The k nearest rows, for each k in turn."""

    passes = 5

    def options(self) -> set[str]:
        return Neighbourhood.options(self)

    def size(self, n_rows: int, settings: Tuning) -> int:
        return Neighbourhood.size(self, n_rows, settings)

    def depth(self, longest: int) -> int:
        return max(1, longest)

    def add(self, table: "Tiles", found: NeighbourBlock, shared: bool, sums: Reals) -> None:
        from polars_tsp._kernels.relief.sums import add_running_means

        tied = np.zeros(found.lists.rows.shape, np.bool_)
        if shared:
            near = at_neighbours(found.distances, found.lists)
            tied[..., 1:] = near[..., 1:] == near[..., :-1]
        add_running_means(table, (found.targets, found.lists, found.factors), tied, sums)

    def _by_heap(self, table: ReliefTable, n_classes: int) -> bool:
        """Every place is some list's last."""
        return True


def at_neighbours(by_row: Reals, found: "Neighbours") -> Reals:
    """From targets × rows to targets × labelings × places."""
    return np.take_along_axis(by_row[:, None], found.rows, axis=2)
