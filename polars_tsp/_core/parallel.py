"""Blocks of work on threads, with progress.

Kernels release the GIL and each block is short, so Ctrl-C is felt at once and a forked child or
a second caller's threads are safe, which numba's own thread pools do not promise.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import current_thread
from typing import Self, TypeVar

import polars as pl

from polars_tsp._core.limits import MAX_THREADS
from polars_tsp._core.options import Options, option

Piece = TypeVar("Piece")
Result = TypeVar("Result")

BLOCK_CELLS = 2**22
"""The size of a block of work, which bounds scratch memory. It never changes a result."""

_WORKER = "polars_tsp"
_QUEUED_PER_THREAD = 4
_QUIET_SECONDS = 1.0
_BAR = "{desc} {percentage:3.0f}% |{bar:24}| {remaining} left"


@dataclass(frozen=True)
class Runner:
    """How a call runs: on how many threads, and whether it shows progress."""

    threads: int = 1
    progress: bool = False

    def quiet(self) -> Self:
        return replace(self, progress=False)

    def map(
        self, work: Callable[[Piece], Result], blocks: Sequence[Piece], label: str = ""
    ) -> list[Result]:
        """`work` of each block, in order. Blocks should be of like size and well under a second."""
        return list(self.stream(work, blocks, label))

    def stream(
        self, work: Callable[[Piece], Result], blocks: Sequence[Piece], label: str = ""
    ) -> Iterator[Result]:
        """Like `map`, but holds only a few results at a time. Progress shows under a `label`."""
        with self.tracking(label, len(blocks)) as advance:
            for result in self._results(work, blocks):
                advance(1)
                yield result

    @contextmanager
    def tracking(self, label: str, steps: int) -> Iterator[Callable[[float], object]]:
        """A progress bar with the time remaining. Tell what it yields the steps taken."""
        if not (self.progress and label):
            yield lambda _: None
            return
        from tqdm import tqdm

        with tqdm(
            total=steps, desc=label, bar_format=_BAR, delay=_QUIET_SECONDS, leave=False
        ) as bar:
            yield lambda taken: bar.update(min(taken, steps - bar.n))

    def _results(
        self, work: Callable[[Piece], Result], blocks: Sequence[Piece]
    ) -> Iterator[Result]:
        # A pool's thread that waited for its own pool could wait for ever.
        if self.threads == 1 or len(blocks) < 2 or current_thread().name.startswith(_WORKER):
            yield from map(work, blocks)
            return
        pool = _pool(self.threads)
        queued: deque[Future[Result]] = deque()
        try:
            for block in blocks:
                queued.append(pool.submit(work, block))
                if len(queued) >= _QUEUED_PER_THREAD * self.threads:
                    yield _wait_for(queued.popleft())
            while queued:
                yield _wait_for(queued.popleft())
        finally:
            # After Ctrl-C, do not wait for a block that is still compiling its kernel.
            for future in queued:
                future.cancel()


@dataclass(frozen=True, kw_only=True)
class Running(Options):
    """The options that never change a result."""

    threads: int | None = option(
        None, "By default, all cores. It never changes a result.", least=1, limit=MAX_THREADS
    )
    progress: bool | None = option(None, "By default, shown on a terminal and in a notebook.")

    @property
    def runner(self) -> Runner:
        watched = someone_is_watching() if self.progress is None else self.progress
        return Runner(self.threads or pl.thread_pool_size(), watched)


@lru_cache(maxsize=2)
def _pool(threads: int) -> ThreadPoolExecutor:
    """Kept between calls, as starting threads costs a small call a third of its time."""
    return ThreadPoolExecutor(threads, thread_name_prefix=_WORKER)


if hasattr(os, "register_at_fork"):  # A forked child has the pools but not their threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _wait_for(future: Future[Result]) -> Result:
    # polars' own signal handler keeps Ctrl-C from ending a wait that has no timeout.
    while not future.done():
        wait([future], timeout=0.05)
    return future.result()


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(total)` into (start, stop) pieces of at most `size`."""
    size = max(1, size)
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def blocks_of(total: int, cells_each: int, share: float = 1) -> list[tuple[int, int]]:
    """`spans` of items with so many cells each, which hold at most a `share` of `BLOCK_CELLS`."""
    return spans(total, block_length(cells_each, share))


def block_length(cells_each: int = 1, share: float = 1) -> int:
    """The items in each of `blocks_of`."""
    return max(1, int(BLOCK_CELLS * share) // max(1, cells_each))


def someone_is_watching() -> bool:
    """Whether messages reach a terminal or a notebook, rather than a pipe or a log."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
