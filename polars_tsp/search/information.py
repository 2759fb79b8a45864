"""The exact mutual information with the classes, and what a pair needs to reach a given one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search import LANES
from polars_tsp._kernels.search.information import InformationFormula
from polars_tsp._kernels.search.information_prefilter import InformationPrefilter
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp.search.many_labelings import by_lane, labeling_scanner, slice_by_bit
from polars_tsp.search.one_labeling import tile, tile_scanner
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.statistic import SAFETY_FACTOR, Scanner, search_data
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.fixed_point import entropy_weights


@dataclass(frozen=True)
class Information:
    labels: NDArray[np.int16]
    """Labelings × rows, each a permutation of the first, with no class empty."""

    def take(self, labelings: NDArray[np.intp]) -> Self:
        return type(self)(self.labels[labelings])

    def scanner(self, ranks: Ranks, top_k: TopK, offsets: range, runner: Runner) -> Scanner:
        x_log_x, unit = entropy_weights(ranks.n_rows)
        formula = InformationFormula(x_log_x, float(unit * ranks.n_rows))
        data, both_orders = search_data(ranks, self.labels, top_k), top_k.both_orders
        if len(self.labels) == 1:
            tiling = tile(ranks, self.labels[0], both_orders, offsets, runner)
            limit = partial(_least_chi_square, n_rows=ranks.n_rows)
            return tile_scanner(lambda: formula, data, limit, tiling)
        shape = len(self.labels), len(data.class_sizes) - 1, 1
        addends = slice_by_bit(lambda group: self.labels == group, shape, ranks, both_orders)
        return labeling_scanner(_prefilter(formula, data), data, addends, offsets, runner)


def _prefilter(formula: InformationFormula, data: SearchData) -> Callable[[Reals, int], object]:
    sizes = data.class_sizes[:, None]

    @lru_cache(maxsize=2)
    def bounds(cutoff: float) -> tuple[int, NDArray[np.int64]]:
        region = np.empty((0, 2), int)
        if len(sizes) == 2:
            region = _acceptance_region(formula, data, cutoff)
        return _fewest_rows(formula, data, cutoff), region

    def prefilter(scores: Reals, _: int) -> InformationPrefilter:
        counts = aligned_zeros((4, len(sizes), LANES), np.int32)
        weights = aligned_zeros((2, len(sizes), LANES), np.float32)
        counts[-1], weights[-1], depth = sizes, 1 / sizes, int(sizes.max()).bit_length()
        limits, lowest = by_lane(_least_chi_square(scores, data.labels.shape[1])), scores.min()
        return InformationPrefilter(formula, limits, *bounds(float(lowest)), depth, counts, weights)

    return prefilter


def _least_chi_square(scores: Any, n_rows: int) -> Any:
    """The χ² under which a table cannot reach each score."""
    return n_rows * np.expm1(scores) * SAFETY_FACTOR


def _fewest_rows(formula: InformationFormula, data: SearchData, score: float) -> int:
    """The fewest rows that a complete pair needs on its smaller side to reach `score`.

    A side does best with all its rows in the smallest class, as long as they fit there.
    """
    smallest = int(data.class_sizes.min())
    sides = np.arange(1, smallest + 1)
    enough = _two_class_scores(formula, data, smallest, sides, sides) >= score
    return int(sides[enough.argmax()]) if enough.any() else smallest + 1


def _acceptance_region(
    formula: InformationFormula, data: SearchData, score: float
) -> NDArray[np.int64]:
    """For each size of a pair's side, the range of first-class counts under `score`.

    Information is convex in that count, so each end is found by bisection from the expected count.
    """
    n_rows, size = data.labels.shape[1], int(data.class_sizes[0])
    sides = np.arange(n_rows + 1)[:, None]
    possible = np.hstack([np.maximum(0, sides - (n_rows - size)), np.minimum(sides, size)])
    outward = np.array([-1, 1])
    # Just inside each end of the search, so that an end with no such count stays empty.
    inside = sides * size // n_rows + np.array([1, 0])
    beyond = possible + outward
    while (open_ends := np.abs(beyond - inside) > 1).any():
        middle = np.clip((inside + beyond) // 2, possible[:, :1], possible[:, 1:])
        scores = _two_class_scores(formula, data, size, sides, middle)
        is_inside = (scores < score) | (scores == 0)
        inside = np.where(open_ends & is_inside, middle, inside)
        beyond = np.where(open_ends & ~is_inside, middle, beyond)
    return np.asarray(inside, dtype=np.int64)


def _two_class_scores(
    formula: InformationFormula,
    data: SearchData,
    size: int,
    sides: NDArray[np.int64],
    counts: NDArray[np.int64],
) -> Reals:
    """The information when a class of `size` rows has `counts` of a side's rows."""
    f, n = formula.x_log_x, data.labels.shape[1]
    cells = f[counts] + f[size - counts] + f[sides - counts] + f[n - size - sides + counts]
    units = cells - f[size] - f[n - size] - f[sides] - f[n - sides] + f[n]
    return np.asarray(units / formula.units_a_nat)
