"""Class counts under many labelings, which share one pass over the pairs."""

from collections.abc import Callable

import numpy as np

from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search.bitplanes import CHUNK, ROWS_AT_ONCE, WORDS
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.labelings import (
    ROW_WORD,
    Hurdles,
    LabelingScratch,
    Memberships,
    scan_labelings,
)
from polars_tsp._kernels.search.scores import LANES, Problem
from polars_tsp._limits import require_memory
from polars_tsp.search.patches import cut_patches
from polars_tsp.search.statistic import Patch, Scan

_ROW_COUNTS_A_PATCH = 2**26
_WIDEST_BAND = 16


class LabelingScanner:
    def __init__(
        self,
        formula: object,
        problem: Problem,
        hurdles: Callable[[Candidates], Hurdles],
        offsets: range,
        *,
        has_gaps: bool,
        both_orders: bool,
    ) -> None:
        """`hurdles` tells what it takes to reach some floors."""
        self._formula, self._problem, self._hurdles = formula, problem, hurdles
        self._memberships = _memberships(problem, has_gaps, both_orders)
        self._bar: tuple[Candidates, Hurdles] | None = None
        cost = (problem.labels.shape[1] + 100) * (len(problem.class_sizes) - 1)
        area = _ROW_COUNTS_A_PATCH // cost
        self.patches = cut_patches(len(problem.ranks), offsets, widest=_WIDEST_BAND, area=area)

    def start(self) -> Scan:
        scratch = _scratch(self._problem, self._memberships)

        def scan(patch: Patch, at: int, floors: Candidates, found: Candidates) -> tuple[int, int]:
            if (bar := self._bar) is None or bar[0] is not floors:
                bar = self._bar = floors, self._hurdles(floors)
            return scan_labelings(
                self._formula, self._problem, self._memberships, scratch, *bar, patch, at, found
            )

        return scan


def _memberships(problem: Problem, has_gaps: bool, both_orders: bool) -> Memberships:
    n_labelings, n_rows = problem.labels.shape
    n_chunks, n_classes = -(-n_labelings // CHUNK), len(problem.class_sizes)
    require_memory(
        n_chunks * n_classes * n_rows * WORDS * 8,
        f"Permuting {n_classes:,} classes over {n_rows:,} rows",
        "Group the classes.",
    )
    # Spare lanes repeat the last labeling, so that their counts are as dull as real ones.
    by_row = problem.labels[np.minimum(np.arange(n_chunks * CHUNK), n_labelings - 1)].T.copy()
    members = aligned_zeros((n_chunks, n_classes - 1, n_rows + 1, WORDS), np.int64)
    for group in range(n_classes - 1):
        words = np.packbits(by_row == group, axis=1, bitorder="little").view(np.int64)
        members[:, group, :n_rows] = words.reshape(n_rows, n_chunks, WORDS).swapaxes(0, 1)
    real_rows = np.packbits(np.arange(problem.ranks.shape[1]) < n_rows, bitorder="little")
    totals = aligned_zeros((n_classes, LANES), np.int32)
    weights = aligned_zeros((n_classes, LANES), np.float32)
    totals[:], weights[:] = problem.class_sizes[:, None], 1 / problem.class_sizes[:, None]
    depth = (n_rows if has_gaps else n_rows // 2 + 1).bit_length()
    return Memberships(members, real_rows.view(np.uint32), totals, weights, depth, both_orders)


def _scratch(problem: Problem, memberships: Memberships) -> LabelingScratch:
    padded_rows, n_classes = problem.ranks.shape[1], len(problem.class_sizes)
    n_planes = -(-memberships.depth // 8) * 8
    bits = np.zeros((3, padded_rows // ROW_WORD), dtype=np.uint32)
    return LabelingScratch(
        bits,
        bits.view(np.uint8),
        np.zeros(3, dtype=np.int64),
        np.zeros((3, padded_rows + ROWS_AT_ONCE), dtype=np.int32),
        aligned_zeros((3, n_classes - 1, n_planes, WORDS), np.int64),
        aligned_zeros((3, n_classes, LANES), np.int32),
        aligned_zeros((n_classes, LANES), np.float32),
    )
