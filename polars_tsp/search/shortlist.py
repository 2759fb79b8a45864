"""The pairs that can still be picked, for each labeling, in bounded memory."""

from collections.abc import Iterable
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.errors import ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import blocks_of
from polars_tsp._kernels.search.candidates import Candidates, prune, scatter_by_labeling
from polars_tsp.search.top_k import TopK

CANDIDATE = np.dtype(
    [("score", "f8"), ("margin", "f8"), ("labeling", "i8"), ("a", "i4"), ("b", "i4")], align=True
)
# Pruning holds the kept and the waiting candidates, and two copies of them.
BYTES_A_CANDIDATE = 5 * CANDIDATE.itemsize
_FOUND_A_LABELING = 512


class Shortlist:
    """Takes candidates from any thread, and raises each labeling's cutoff as they come.

    The order of arrival changes how soon the cutoffs rise, never what is picked.
    """

    def __init__(
        self, top_k: TopK, n_labelings: int, n_columns: int, *, optimistic: bool = False
    ) -> None:
        """An `optimistic` list sets cutoffs sooner than is safe: see `TopK.optimistic_length`."""
        self._length = top_k.optimistic_length if optimistic else top_k.safe_length
        # A lone labeling is the real one, whose best pairs often share a few features.
        self._starts_short, self._share_seen = optimistic and n_labelings > 1, 0.0
        self.cutoffs = np.zeros(n_labelings, dtype=CANDIDATE)
        """For each labeling, what a pair has to beat. Replaced, never changed in place."""
        self._top_k, self._n_columns = top_k, n_columns
        self._kept = np.empty(0, dtype=CANDIDATE)
        self._waiting: list[Candidates] = []
        self._n_waiting = 0
        self._queue_lock, self._prune_lock = Lock(), Lock()

    @property
    def batch_size(self) -> int:
        # Until there is a cutoff, every pair is found. A few are enough to set one.
        if not self.cutoffs["score"].any():
            return 0
        return max(len(self._kept), _FOUND_A_LABELING * len(self.cutoffs))

    def expect(self, share: float) -> None:
        """Candidates may now come from this share of all pairs: see `TopK.early_length`."""
        if self._starts_short:
            with self._queue_lock:
                self._share_seen = max(self._share_seen, share)
                self._length = self._top_k.early_length(self._share_seen, self._n_columns)

    def add(self, candidates: Candidates) -> None:
        if len(candidates):
            with self._queue_lock:
                self._waiting.append(candidates)
                self._n_waiting += len(candidates)
        if self._is_due():
            with self._prune_lock:
                if self._is_due():
                    self._prune(self._length, final=False)

    def close(self, *, final: bool) -> Candidates:
        """By labeling, best first: the picked pairs if `final`, else all that a merge may need."""
        self._prune(self._top_k.k if final else self._length, final=final)
        return self._kept

    def cut_short(self) -> NDArray[np.intp]:
        """After the final close, the labelings whose cutoff rose too high to leave k pairs."""
        picked = np.bincount(self._kept["labeling"], minlength=len(self.cutoffs))
        return np.flatnonzero((picked < self._top_k.k) & (self.cutoffs["score"] > 0))

    def _is_due(self) -> bool:
        return 2 * self._n_waiting > len(self._kept)

    def _prune(self, wanted: int, *, final: bool) -> None:
        with self._queue_lock:
            parts, self._waiting, self._n_waiting = [self._kept, *self._waiting], [], 0
        cutoffs = self.cutoffs.copy()
        sizes = np.zeros(len(cutoffs), dtype=np.int64)
        for part in parts:
            sizes += np.bincount(part["labeling"], minlength=len(cutoffs))
        bounds = np.concatenate([[0], sizes.cumsum()])
        require_memory(
            2 * CANDIDATE.itemsize * bounds[-1],
            f"Sorting {bounds[-1]:,} candidates for k={self._top_k.k:,}",
            f"Lower {ref('k')}.",
        )
        grouped, cursors = np.empty(bounds[-1], dtype=CANDIDATE), bounds.copy()
        for part in parts:
            for start, stop in blocks_of(len(part), 1, share=1 / 4):
                scatter_by_labeling(part[start:stop], cursors, grouped)
        kept, n_kept = np.empty_like(grouped), 0
        uses = np.zeros((2, self._n_columns), dtype=np.int32)
        for start, stop in blocks_of(len(cutoffs), sizes.max(), share=1 / 4):
            n_kept += prune(
                grouped, bounds[start : stop + 1], wanted, self._top_k.safe_length,
                self._top_k.disjoint, final, cutoffs, uses, kept[n_kept:],
            )  # fmt: skip
        self._kept, self.cutoffs = kept[:n_kept], cutoffs


def pick(
    shortlists: Iterable[Candidates], top_k: TopK, n_labelings: int, n_columns: int
) -> Candidates:
    """Each labeling's picked pairs, from shortlists that together cover all pairs once."""
    merged = Shortlist(top_k, n_labelings, n_columns)
    for shortlist in shortlists:
        merged.add(shortlist)
    return merged.close(final=True)
