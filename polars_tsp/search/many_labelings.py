"""The best pairs for each of many labelings, which share one pass over the pairs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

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
from polars_tsp._limits import free_memory, require_memory
from polars_tsp._parallel import Runner, spans
from polars_tsp.search.information import dull_counts, fewest_rows, least_chi_square, pose
from polars_tsp.search.patches import Patch, Scan, cut_patches, shard_offsets, sweep
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.rules import Rules
from polars_tsp.search.shortlist import BYTES_A_CANDIDATE, CANDIDATE, Shortlist

_LABELINGS_A_PASS = 2 * CHUNK
_BYTES_A_PASS = 2**31  # With more candidates than this, sorting them is the cost, not the pass.
_ROW_COUNTS_A_PATCH = 2**26
_WIDEST_BAND = 16


def shortlist_pairs(
    ranks: Ranks,
    labelings: NDArray[np.int16],
    rules: Rules,
    runner: Runner,
    *,
    shard: int = 0,
    n_shards: int = 1,
) -> Candidates:
    """For each labeling (a row of `labelings`), the pairs of this shard that can be picked."""
    alone = n_shards == 1
    passes = spans(len(labelings), _labelings_a_pass(ranks, len(labelings), rules, alone))
    cost = (ranks.n_rows + 100) * int(labelings[0].max())
    patches = cut_patches(
        ranks.n_columns,
        shard_offsets(ranks.n_columns, shard, n_shards),
        widest=_WIDEST_BAND,
        area=_ROW_COUNTS_A_PATCH // cost,
    )

    def search(
        numbers: NDArray[np.intp], hopeful: bool, advance: Callable[[], object]
    ) -> Candidates:
        one_pass = _Pass(ranks, labelings[numbers], rules, hopeful)
        for _ in sweep(patches, one_pass.start_scan, one_pass.shortlist, runner):
            advance()
        found = one_pass.shortlist.close(final=alone).copy()
        found["labeling"] = numbers[found["labeling"]]
        if not hopeful or not len(again := numbers[one_pass.shortlist.cut_short()]):
            return found
        redone = search(again, False, lambda: None)
        found = np.concatenate([found[~np.isin(found["labeling"], again)], redone])
        return found[np.argsort(found["labeling"], kind="stable")]

    # A shard cannot tell whether its hopes came true, so it takes no chances.
    with runner.tracking("Searching pairs", len(passes) * len(patches)) as advance:
        return np.concatenate([search(np.arange(*span), alone, advance) for span in passes])


def _labelings_a_pass(ranks: Ranks, n_labelings: int, rules: Rules, alone: bool) -> int:
    """As many as the kernel likes, or as surely fit in memory."""
    likely = rules.likely_candidates(ranks.n_columns)
    kept = 2 * CANDIDATE.itemsize * n_labelings * (min(rules.k, likely) if alone else likely)
    require_memory(
        kept + BYTES_A_CANDIDATE * likely,
        f"A search for k={rules.k:,} pairs under {n_labelings:,} labelings",
        "Lower `k` or `nperm`." if alone else "Lower `k` or `nperm`, or use one shard.",
    )
    at_worst = BYTES_A_CANDIDATE * rules.most_candidates(ranks.n_columns)
    surely_fit = (free_memory() - kept) // at_worst
    enough = _BYTES_A_PASS // (BYTES_A_CANDIDATE * likely)
    return max(1, min(_LABELINGS_A_PASS, surely_fit, enough))


class _Pass:
    """One pass over the pairs."""

    def __init__(
        self, ranks: Ranks, labelings: NDArray[np.int16], rules: Rules, hopeful: bool
    ) -> None:
        self.shortlist = Shortlist(rules, len(labelings), ranks.n_columns, hopeful=hopeful)
        self._problem = pose(ranks, labelings, rules)
        self._memberships = _memberships(self._problem, ranks.has_gaps, rules.both_orders)
        self._bar = self.shortlist.floors, _hurdles(self._problem, self.shortlist.floors)

    def start_scan(self) -> Scan:
        scratch = _scratch(self._problem, self._memberships)

        def scan(patch: Patch, cursor: int, found: Candidates) -> tuple[int, int]:
            if (floors := self.shortlist.floors) is not self._bar[0]:
                self._bar = floors, _hurdles(self._problem, floors)
            floors, hurdles = self._bar
            return scan_labelings(
                self._problem, self._memberships, scratch, floors, hurdles, patch, cursor, found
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


def _hurdles(problem: Problem, floors: Candidates) -> Hurdles:
    limits = np.full(len(floors) + LANES, np.inf, dtype=np.float32)
    limits[: len(floors)] = least_chi_square(floors["score"], problem.labels.shape[1])
    lowest = float(floors["score"].min())
    two_classes = len(problem.class_sizes) == 2
    dull = dull_counts(problem, lowest) if two_classes else np.empty((0, 2), dtype=np.int64)
    return Hurdles(limits, fewest_rows(problem, lowest), dull)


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
