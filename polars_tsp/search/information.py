"""The exact mutual information with the classes, and what a pair needs to reach a given one."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search import LANES
from polars_tsp._kernels.search.acceptance import Acceptance
from polars_tsp._kernels.search.bitplanes import WORDS
from polars_tsp._kernels.search.information import InformationFormula
from polars_tsp._kernels.search.information_prefilter import InformationPrefilter
from polars_tsp._kernels.search.parabolas import Parabolas
from polars_tsp._kernels.search.ranges import SHARE_BITS, Ranges
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp._kernels.search.stairs import DISTANCE_BITS, STEPS
from polars_tsp.search.many_labelings import by_lane, labeling_scanner, slice_by_bit
from polars_tsp.search.one_labeling import tile, tile_scanner
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.statistic import SAFETY_FACTOR, Scanner, search_data
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.fixed_point import entropy_weights

_MOST_ENTRIES = 2**15  # Over all classes.
_ROUNDING = 1e-7  # What single precision can lose of a bound, as a share of n ln n.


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
        prefilter = partial(_prefilter, formula, data, addends.depth, ranks.has_gaps)
        return labeling_scanner(prefilter, data, addends, offsets, runner)


def _prefilter(
    formula: InformationFormula, data: SearchData, depth: int, has_gaps: bool, scores: Reals, _: int
) -> InformationPrefilter:
    sizes, lowest = data.class_sizes[:, None], float(scores.min())
    counts = aligned_zeros((4, len(sizes), LANES), np.int32)
    weights = aligned_zeros((2, len(sizes), LANES), np.float32)
    counts[-1], weights[-1] = sizes, 1 / sizes
    return InformationPrefilter(
        formula,
        limits=by_lane(_least_chi_square(scores, data.labels.shape[1])),
        fewest_rows=_fewest_rows(formula, data, lowest),
        region=_region(_acceptance(formula, data, has_gaps, lowest), depth),
        count_depth=int(sizes.max()).bit_length(),
        counts=counts,
        weights=weights,
    )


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


def _acceptance(
    formula: InformationFormula, data: SearchData, has_gaps: bool, score: float
) -> Acceptance:
    """With room for the entries, which the kernel fills as it meets each size of a side."""
    f, n_rows, sizes = formula.x_log_x, data.labels.shape[1], data.class_sizes
    kinds_of_side = n_rows * n_rows if has_gaps else n_rows
    entries = 1 << min(kinds_of_side, (_MOST_ENTRIES - 1) // len(sizes)).bit_length()
    return Acceptance(
        f,
        sizes,
        n_rows,
        cutoff=float(score * formula.units_a_nat * SAFETY_FACTOR - _ROUNDING * f[n_rows]),
        keys=np.zeros(entries, np.int64),
    )


def _region(acceptance: Acceptance, depth: int) -> Parabolas | Ranges:
    entries, sizes = len(acceptance.keys), acceptance.class_sizes
    if len(sizes) == 2:
        total = aligned_zeros((depth + SHARE_BITS + 1, WORDS), np.int64)
        return Ranges(acceptance, np.empty((entries, 5), np.int64), total)
    planes = depth + (len(sizes) - 2).bit_length()
    return Parabolas(
        acceptance,
        shapes=np.empty((entries, len(sizes), 2), np.float32),
        stairs=np.empty((entries, len(sizes), STEPS + 1), np.int64),
        count_depth=int(sizes.max()).bit_length(),
        total=aligned_zeros((planes, WORDS), np.int64),
        distances=aligned_zeros((planes + DISTANCE_BITS, WORDS), np.int64),
    )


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
