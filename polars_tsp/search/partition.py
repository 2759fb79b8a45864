"""The order in which the pairs are visited, and its division among threads and shards.

Pairs (i, i + offset) are taken diagonal by diagonal. A diagonal touches every column, so the
cutoffs of a disjoint search rise after the first few pairs, which row by row they would not.
"""

from collections.abc import Callable, Iterator
from threading import Event
from typing import Protocol

import numpy as np

from polars_tsp._core.parallel import Runner, spans
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp.search.shortlist import CANDIDATE
from polars_tsp.search.statistic import PairBlock, Scanner

_LEAST_FOUND = 2**12  # One block of pairs.
_MOST_FOUND = 9 * 2**15  # Room for a whole batch under all labelings of a pass.


class Collector(Protocol):
    cutoffs: Candidates

    @property
    def batch_size(self) -> int:
        """How many candidates to find before the cutoffs are worth reading again."""

    def add(self, candidates: Candidates) -> None: ...


def partition_pairs(size: int, offsets: range, *, widest: int, area: int) -> list[PairBlock]:
    """Cover some diagonals of a square with blocks of about `area`, in ever wider bands."""
    blocks: list[PairBlock] = []
    first, width = offsets.start, 1
    while first < offsets.stop:
        last = min(first + width, offsets.stop)
        blocks += [(*span, first, last) for span in spans(size - first, area // width)]
        first, width = last, min(2 * width, widest)
    return blocks


def shard_offsets(n_columns: int, shard: int, n_shards: int) -> range:
    """A shard's diagonals. Shards differ in their number of pairs by at most two diagonals."""
    before = np.concatenate([[0], np.arange(n_columns - 1, 0, -1).cumsum()])
    shares = [int(before[-1]) * end // n_shards for end in (shard, shard + 1)]
    start, stop = 1 + np.searchsorted(before, shares)
    return range(start, stop)


def scan_blocks(
    scanner: Scanner,
    shortlist: Collector,
    runner: Runner,
    on_start: Callable[[float], object] = lambda _: None,
) -> Iterator[None]:
    """Scan all blocks into the shortlist, yielding after each.

    `on_start` hears of each block's start, with the share of the pairs up to its end.
    """
    areas = [(block[1] - block[0]) * (block[3] - block[2]) for block in scanner.blocks]
    ends = np.cumsum(areas)
    done = Event()  # Tells threads in the middle of a block that the caller has left, as on Ctrl-C.

    def scan_block(index: int) -> None:
        on_start(float(ends[index] / max(ends[-1], 1)))
        found = np.empty(_MOST_FOUND, dtype=CANDIDATE)
        cursor, block, area = 0, scanner.blocks[index], areas[index]
        while cursor < area and not done.is_set():
            room = found[: _LEAST_FOUND + shortlist.batch_size]
            cursor, n_found = scanner.scan(shortlist.cutoffs, block, cursor, room)
            shortlist.add(found[:n_found].copy())

    try:
        yield from runner.stream(scan_block, range(len(areas)))
    finally:
        done.set()
