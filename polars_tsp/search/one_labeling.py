"""Class counts under one labeling, a tile of pairs at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search import tiles
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import LANES, Problem
from polars_tsp._parallel import Runner, spans
from polars_tsp.search.patches import cut_patches
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.statistic import Patch, Scan

_COMPARISONS_A_PATCH = 2**31
_CELLS_AT_ONCE = 2**20
_WIDEST_BAND = 128


class TileScanner:
    def __init__(
        self, formula: object, problem: Problem, limit: Callable[[Any], Any], tiling: tiles.Tiling
    ) -> None:
        """`limit` turns a score into what `formula` sifts by."""
        self._formula, self._problem, self._limit, self._tiling = formula, problem, limit, tiling
        n_blocks, (first, last) = -(-len(problem.ranks) // LANES), tiling.offsets
        cost = LANES**2 * (problem.labels.shape[1] + 32 * len(problem.class_sizes))
        area = max(1, _COMPARISONS_A_PATCH // cost)
        blocks = range(first // LANES, min(n_blocks, last // LANES + 2))
        self.patches = cut_patches(n_blocks, blocks, widest=min(_WIDEST_BAND, area), area=area)

    def start(self) -> Scan:
        fixed = self._formula, self._problem, self._tiling, _scratch(self._problem)

        def scan(patch: Patch, at: int, floors: Candidates, found: Candidates) -> tuple[int, int]:
            limits = np.full(LANES, self._limit(floors["score"][0]), dtype=np.float32)
            return tiles.scan_tiles(*fixed, floors, limits, patch, at, found)

        return scan


def tile(
    ranks: Ranks, labels: NDArray[np.int16], both_orders: bool, offsets: range, runner: Runner
) -> tiles.Tiling:
    sizes = np.bincount(labels)
    runs = [
        (group, first + start, first + stop)
        for group, (first, size) in enumerate(zip(sizes.cumsum() - sizes, sizes, strict=True))
        for start, stop in spans(size, tiles.LONGEST_RUN)
    ]
    lane = np.iinfo(np.int16) if ranks.n_columns < 2**16 else np.iinfo(np.int32)
    n_panels = -(-ranks.n_columns // LANES) * LANES // tiles.PANEL
    tiling = tiles.Tiling(
        np.argsort(labels, kind="stable"),
        np.array(runs, dtype=np.int64),
        aligned_zeros((n_panels, ranks.n_rows, tiles.PANEL), lane.dtype),
        np.ones(tiles.PANEL, dtype=lane.dtype),
        lane.min,
        lane.max,
        2 if both_orders and ranks.has_ties else 1,
        ranks.has_gaps,
        (int(offsets.start), int(offsets.stop)),
    )
    runner.map(
        lambda span: tiles.fill_panels(ranks.doubled, tiling, *span),
        spans(n_panels, _CELLS_AT_ONCE // (ranks.n_rows * tiles.PANEL)),
    )
    return tiling


def _scratch(problem: Problem) -> tiles.TileScratch:
    n_rows, sizes = problem.labels.shape[1], problem.class_sizes[:, None]
    scratch = tiles.TileScratch(
        np.empty((3, LANES // tiles.STRIP, n_rows, tiles.STRIP), dtype=np.int32),
        aligned_zeros((tiles.STRIP, 3, len(sizes), LANES), np.int32),
        aligned_zeros((len(sizes), LANES), np.float32),
    )
    # They stay so unless values are missing.
    scratch.counts[:, tiles.COMPLETE], scratch.weights[:] = sizes, 1 / sizes
    return scratch
