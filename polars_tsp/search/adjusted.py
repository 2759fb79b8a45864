"""The adjusted score: what a pair adds to a model of the target on strata and covariates."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import Runner
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search import AT_ONCE, LANES
from polars_tsp._kernels.search.adjusted import RUN, AdjustedFormula
from polars_tsp._kernels.search.adjusted_prefilter import SPREAD, AdjustedPrefilter, Rounding
from polars_tsp._kernels.search.adjusted_tiles import RoundedFormula
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp.search.many_labelings import by_lane, labeling_scanner, slice_by_bit
from polars_tsp.search.one_labeling import tile, tile_scanner
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.rounding import round_residuals, round_vectors, slack_for
from polars_tsp.search.statistic import SAFETY_FACTOR, Scanner, search_data
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.null_model import NullModel

_LABELINGS_A_FIT = 128
_EPSILON_A_ROW = 1e-6


@dataclass(frozen=True)
class Adjusted:
    model: NullModel
    classes: NDArray[np.int16]
    """Each row's class or bin, for the margins."""
    orders: NDArray[np.int32]
    """All labelings × rows: whose target each row takes."""
    chosen: NDArray[np.intp]
    """The labelings that this is about."""

    @property
    def labels(self) -> NDArray[np.int16]:
        return self.classes[self.orders[self.chosen]]

    def take(self, labelings: NDArray[np.intp]) -> Self:
        return replace(self, chosen=self.chosen[labelings])

    def scanner(self, ranks: Ranks, top_k: TopK, offsets: range, runner: Runner) -> Scanner:
        projection = self.model.projection
        rows = np.lexsort((projection.weights, projection.strata))
        if (np.diff(rows) < 0).any():
            ranks = ranks.take(rows)
        weights, strata = projection.weights[rows], projection.strata[rows]
        covariates = aligned_zeros((len(projection.basis), ranks.doubled.shape[1]), np.float64)
        covariates[:, : len(rows)] = projection.basis[:, rows] * weights
        residuals = self._residuals(rows, ranks.doubled.shape[1], runner)
        formula = AdjustedFormula(residuals, covariates, _runs(strata, weights), strata)
        # Groups of unequal size can change the sizes of the classes, and margins only count them.
        data = search_data(ranks, self.labels[:, rows], top_k)
        data = data._replace(class_sizes=np.bincount(self.classes))
        if len(self.chosen) == 1:
            return _tiled(formula, data, ranks, top_k, offsets, runner)
        slack = slack_for(ranks.n_columns, top_k.safe_length)
        digits, bits, rounding = round_residuals(
            residuals, self.model.mixing, strata, weights, slack
        )
        shape = len(digits), digits.shape[1], bits
        addends = slice_by_bit(lambda index: digits[:, index], shape, ranks, top_k.both_orders)
        return labeling_scanner(
            partial(_prefilter, formula, rounding), data, addends, offsets, runner
        )

    def _residuals(self, rows: NDArray[np.intp], padded: int, runner: Runner) -> Reals:
        """Labelings are fitted in fixed sets, so that passes cannot change their last bits."""
        shape = len(self.chosen), len(self.model.mixing), padded
        require_memory(
            10 * math.prod(shape),
            f"Permuting {len(rows):,} rows of this design",
            "Group the classes.",
        )
        residuals = aligned_zeros(shape, np.float64)
        sets, places = np.divmod(self.chosen, _LABELINGS_A_FIT)

        def fit(number: int) -> None:
            orders = self.orders[number * _LABELINGS_A_FIT :][:_LABELINGS_A_FIT]
            fitted = self.model.residuals(orders)[places[sets == number]]
            weighted = fitted * self.model.projection.weights
            residuals[sets == number, :, : len(rows)] = weighted[..., rows]

        runner.map(fit, np.unique(sets).tolist(), "Fitting the permuted targets")
        return residuals


def _tiled(
    exact: AdjustedFormula,
    data: SearchData,
    ranks: Ranks,
    top_k: TopK,
    offsets: range,
    runner: Runner,
) -> Scanner:
    runs = np.repeat(np.arange(len(exact.runs)), np.diff(exact.runs["end"], prepend=0))
    weights = exact.runs["weight"][runs]
    parts = (each[:, : len(runs)] / weights for each in (exact.residuals[0], exact.covariates))
    digits, steps, errors = zip(*(round_vectors(part, weights) for part in parts), strict=True)
    addends = np.vstack([np.ones(len(runs), np.uint8), *digits])
    tiling = tile(ranks, runs, top_k.both_orders, offsets, runner, addends)
    rounding = np.concatenate(steps, dtype=np.float32), np.array(errors, np.float32)

    def formula() -> RoundedFormula:
        bits = np.zeros((3, len(ranks.real_rows)), np.uint32)
        means, sums = np.zeros(exact.strata[-1] + 1), np.zeros((len(addends), AT_ONCE), np.float32)
        epsilon = _EPSILON_A_ROW * len(runs)
        return RoundedFormula(exact, *rounding, epsilon, ranks.real_rows, bits, means, sums)

    return tile_scanner(formula, data, lambda cutoff: 2 * cutoff * SAFETY_FACTOR, tiling)


def _runs(strata: NDArray[np.int32], weights: Reals) -> NDArray[np.void]:
    closes = np.append(np.diff(strata) != 0, True)
    last = np.flatnonzero(closes | np.append(np.diff(weights) != 0, True))
    runs = np.empty(len(last), RUN)
    runs["end"], runs["weight"] = last + 1, weights[last]
    runs["stratum_weight"] = np.bincount(strata, weights)[strata[last]] * closes[last]
    return runs


def _prefilter(
    formula: AdjustedFormula, rounding: Rounding, scores: Reals, slots: int
) -> AdjustedPrefilter:
    n_strata, n_components = len(rounding.stratum_weights), len(rounding.mixing)
    scratch = (
        np.zeros((slots, 2), SPREAD),
        np.zeros((slots, 2, n_strata)),
        np.zeros((slots, 2, n_strata)),
        np.zeros((slots, 2, n_components)),
        aligned_zeros((n_components, LANES), np.float32),
    )
    r_cutoffs = by_lane(np.sqrt(2 * scores) * SAFETY_FACTOR - 1e-5)
    return AdjustedPrefilter(formula, rounding, r_cutoffs, float(r_cutoffs.min()), 1, *scratch)
