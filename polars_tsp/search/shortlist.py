"""The pairs that can still be picked, for each labeling, in bounded memory."""

from collections.abc import Iterable
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.errors import ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import spans
from polars_tsp._kernels.search.candidates import Candidates, prune, scatter_by_labeling
from polars_tsp.search.top_k import TopK

CANDIDATE = np.dtype(
    [("score", "f8"), ("margin", "f8"), ("labeling", "i8"), ("a", "i4"), ("b", "i4")], align=True
)
# Pruning holds the kept and the waiting candidates, and two copies of them.
BYTES_A_CANDIDATE = 5 * CANDIDATE.itemsize

_PRUNED_AT_ONCE = 2**20


class Shortlist:
    """Takes candidates from any thread, and raises each labeling's floor as they come.

    The order of arrival changes how soon the floors rise, never what is picked.
    """

    def __init__(
        self, top_k: TopK, n_labelings: int, n_columns: int, *, hopeful: bool = False
    ) -> None:
        """A `hopeful` list sets floors sooner than is safe: see `TopK.hopeful_length`."""
        self._length = top_k.hopeful_length if hopeful else top_k.safe_length
        self.floors = np.zeros(n_labelings, dtype=CANDIDATE)
        """For each labeling, what a pair has to beat. Replaced, never changed in place."""
        self._picking, self._n_columns = top_k, n_columns
        self._kept = np.empty(0, dtype=CANDIDATE)
        self._waiting: list[Candidates] = []
        self._n_waiting = 0
        self._queue_lock, self._prune_lock = Lock(), Lock()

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
        self._prune(self._picking.k if final else self._length, final=final)
        return self._kept

    def cut_short(self) -> NDArray[np.intp]:
        """After the final close, the labelings whose floor rose too high to leave k pairs."""
        picked = np.bincount(self._kept["labeling"], minlength=len(self.floors))
        return np.flatnonzero((picked < self._picking.k) & (self.floors["score"] > 0))

    def _is_due(self) -> bool:
        return 2 * self._n_waiting > len(self._kept)

    def _prune(self, wanted: int, *, final: bool) -> None:
        with self._queue_lock:
            parts, self._waiting, self._n_waiting = [self._kept, *self._waiting], [], 0
        floors = self.floors.copy()
        sizes = np.zeros(len(floors), dtype=np.int64)
        for part in parts:
            sizes += np.bincount(part["labeling"], minlength=len(floors))
        bounds = np.concatenate([[0], sizes.cumsum()])
        require_memory(
            2 * CANDIDATE.itemsize * bounds[-1],
            f"Sorting {bounds[-1]:,} candidates for k={self._picking.k:,}",
            f"Lower {ref('k')}.",
        )
        grouped, cursors = np.empty(bounds[-1], dtype=CANDIDATE), bounds.copy()
        for part in parts:
            for start, stop in spans(len(part), _PRUNED_AT_ONCE):
                scatter_by_labeling(part[start:stop], cursors, grouped)
        kept, n_kept = np.empty_like(grouped), 0
        uses = np.zeros((2, self._n_columns), dtype=np.int32)
        for start, stop in spans(len(floors), _PRUNED_AT_ONCE // max(1, sizes.max())):
            n_kept += prune(
                grouped, bounds[start : stop + 1], wanted, self._picking.safe_length,
                self._picking.disjoint, final, floors, uses, kept[n_kept:],
            )  # fmt: skip
        self._kept, self.floors = kept[:n_kept], floors


def pick(
    shortlists: Iterable[Candidates], top_k: TopK, n_labelings: int, n_columns: int
) -> Candidates:
    """Each labeling's picked pairs, from shortlists that together cover all pairs once."""
    merged = Shortlist(top_k, n_labelings, n_columns)
    for shortlist in shortlists:
        merged.add(shortlist)
    return merged.close(final=True)
