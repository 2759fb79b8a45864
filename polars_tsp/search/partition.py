"""The order in which the pairs are visited, and its division among threads and shards.

Pairs (i, i + offset) are taken diagonal by diagonal. A diagonal touches every column, so the
floors of a disjoint search rise after the first few pairs, which row by row they would not.
"""

from collections.abc import Iterator
from threading import Event
from typing import Protocol

import numpy as np

from polars_tsp._core.parallel import Runner, spans
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp.search.shortlist import CANDIDATE
from polars_tsp.search.statistic import Patch, Scanner

_FOUND_AT_FIRST = 2**12  # One block of pairs.
_FOUND_AT_ONCE = 9 * 2**14  # Room for a whole batch under all labelings of a pass.


class Collector(Protocol):
    floors: Candidates

    def add(self, candidates: Candidates) -> None: ...


def cut_patches(size: int, offsets: range, *, widest: int, area: int) -> list[Patch]:
    """Cover some diagonals of a square with patches of about `area`, in ever wider bands."""
    patches: list[Patch] = []
    first, width = offsets.start, 1
    while first < offsets.stop:
        last = min(first + width, offsets.stop)
        patches += [(*span, first, last) for span in spans(size - first, area // width)]
        first, width = last, min(2 * width, widest)
    return patches


def shard_offsets(n_columns: int, shard: int, n_shards: int) -> range:
    """A shard's diagonals. Shards differ in their number of pairs by at most two diagonals."""
    before = np.concatenate([[0], np.arange(n_columns - 1, 0, -1).cumsum()])
    shares = [int(before[-1]) * end // n_shards for end in (shard, shard + 1)]
    start, stop = 1 + np.searchsorted(before, shares)
    return range(start, stop)


def sweep(scanner: Scanner, shortlist: Collector, runner: Runner) -> Iterator[None]:
    """Scan all patches into the shortlist, yielding after each. A patch gets its own scan."""
    done = Event()  # Tells threads in the middle of a patch that the caller has left, as on Ctrl-C.

    def scan_patch(patch: Patch) -> None:
        scan, found = scanner.start(), np.empty(_FOUND_AT_ONCE, dtype=CANDIDATE)
        cursor, area = 0, (patch[1] - patch[0]) * (patch[3] - patch[2])
        while cursor < area and not done.is_set():
            # Until there is a floor, every pair is found. A few are enough to set one.
            room = _FOUND_AT_ONCE if shortlist.floors["score"].any() else _FOUND_AT_FIRST
            cursor, n_found = scan(patch, cursor, shortlist.floors, found[:room])
            shortlist.add(found[:n_found].copy())

    try:
        yield from runner.stream(scan_patch, scanner.patches)
    finally:
        done.set()
