"""Every pair above a score, however many there are, in bounded memory."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, block_length, spans
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp.search.partition import scan_blocks
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.shortlist import CANDIDATE
from polars_tsp.search.statistic import Statistic
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Mask
from polars_tsp.stats.max_t import SCORE_STEP, keys_of

_SAMPLED_A_BAND = 64


class FixedCutoff:
    """Stands in for a shortlist, and passes on every candidate whose key is `least` or more."""

    batch_size = sys.maxsize // 2

    def __init__(
        self, least: complex, n_labelings: int, take: Callable[[Candidates], object]
    ) -> None:
        self.cutoffs = np.zeros(n_labelings, CANDIDATE)
        self.cutoffs["score"], self.cutoffs["margin"] = max(least.real - SCORE_STEP, 0), -np.inf
        self._least, self._take, self._lock = np.complex128(least), take, Lock()

    def add(self, candidates: Candidates) -> None:
        if len(candidates := candidates[keys_of(candidates) >= self._least]):
            with self._lock:
                self._take(candidates)


def visit_pairs(
    ranks: Ranks,
    statistic: Statistic,
    top_k: TopK,
    least: complex,
    take: Callable[[Candidates], object],
    runner: Runner,
) -> None:
    """Hand `take` the pairs whose key is `least` or more under one labeling, in any order."""
    scanner = statistic.scanner(ranks, top_k, range(1, ranks.n_columns), runner)
    with runner.tracking("Listing the pairs that hold up", len(scanner.blocks)) as advance:
        for _ in scan_blocks(scanner, FixedCutoff(least, 1, take), runner):
            advance(1)


def best_first(visit: Callable[[Callable[[Candidates], object]], object]) -> Iterator[Candidates]:
    """All that `visit` hands over, sorted through a temporary file, in at least one block."""
    with tempfile.TemporaryFile() as file:
        visit(lambda found: file.write(found.tobytes()))
        file.flush()
        count = file.tell() // CANDIDATE.itemsize
        size = block_length(share=1 / 4)

        def blocks() -> Iterator[Candidates]:
            file.seek(0)
            for start, stop in spans(count, size) or [(0, 0)]:
                yield np.frombuffer(file.read((stop - start) * CANDIDATE.itemsize), CANDIDATE)

        sampled = min(_SAMPLED_A_BAND, size)
        sample = _sorted(np.concatenate([block[:: size // sampled].copy() for block in blocks()]))
        edges = [None, *sample[sampled::sampled, None], None]
        for first, stop in pairwise(edges):
            yield _sorted(np.concatenate([_between(block, first, stop) for block in blocks()]))


def _keys(pairs: Candidates) -> list[NDArray[np.generic]]:
    """The order of a shortlist, least telling key first."""
    ends = np.minimum(pairs["a"], pairs["b"]), np.maximum(pairs["a"], pairs["b"])
    return [pairs["labeling"], *ends, -pairs["margin"], -pairs["score"]]


def _sorted(pairs: Candidates) -> Candidates:
    return pairs[np.lexsort(_keys(pairs))]


def _between(pairs: Candidates, first: Candidates | None, stop: Candidates | None) -> Candidates:
    """From `first` on, and before `stop`. The scores alone rule out most."""
    highest = np.inf if first is None else first["score"]
    lowest = 0 if stop is None else stop["score"]
    pairs = pairs[(pairs["score"] <= highest) & (pairs["score"] >= lowest)]
    pairs = pairs if first is None else pairs[~_precede(pairs, first)]
    return pairs if stop is None else pairs[_precede(pairs, stop)]


def _precede(pairs: Candidates, edge: Candidates) -> Mask:
    before = np.zeros(len(pairs), np.bool_)
    for key, limit in zip(_keys(pairs), _keys(edge), strict=True):
        before = np.where(key == limit, before, np.less(key, limit))
    return before
