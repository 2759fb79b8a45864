"""Sums over the sides of pairs under many labelings, which share one pass over the pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.errors import ref
from polars_tsp._core.limits import free_memory, require_memory
from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search import LANES, batches
from polars_tsp._kernels.search.batches import FRACTION_BITS, TERMS_A_PAIR, Addends, Batch
from polars_tsp._kernels.search.bitplanes import CHUNK, PLANES_AT_ONCE, ROWS_AT_ONCE, WORDS
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.labelings import scan_labelings
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp._kernels.search.sides import ROW_WORD
from polars_tsp.search.partition import partition_pairs
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.statistic import Scanner
from polars_tsp.stats.arrays import Reals

_ROWS_A_BLOCK = 2**27
_MOST_SLOTS = 256
_BYTES_A_PART = 2**15
_MOST_EXTREMES = 12
_BYTES_A_BATCH = 2**24
_SHARE_OF_FREE_MEMORY = 4


def labeling_scanner(
    prefilter: Callable[[Reals, int], object],
    data: SearchData,
    addends: Addends,
    offsets: range,
    runner: Runner,
) -> Scanner:
    """`prefilter` makes one, with its own scratch, for the cutoffs' scores and so many slots."""
    slots = _slots(addends, runner.threads)

    def scan(cutoffs: Candidates, *place: Any) -> tuple[int, int]:
        batch = _batch(addends, slots)
        own = prefilter(cutoffs["score"], len(batch.pairs))
        return scan_labelings(own, data, addends, batch, cutoffs, *place)

    _, components, bits, n_rows, _ = addends.members.shape
    area = _ROWS_A_BLOCK // ((n_rows + 100) * components * bits)
    return Scanner(partition_pairs(len(data.ranks), offsets, widest=_MOST_SLOTS, area=area), scan)


def by_lane(limits: Reals) -> NDArray[np.float32]:
    """Each labeling's limit, then limits that no spare lane can reach."""
    return np.concatenate([limits, np.full(LANES, np.inf)], dtype=np.float32)


def slice_by_bit(
    component: Callable[[int], NDArray[Any]],
    shape: tuple[int, int, int],
    ranks: Ranks,
    both_orders: bool,
) -> Addends:
    """The addends of so many labelings, components and bits; each is labelings × rows of bytes."""
    (n_labelings, n_components, bits), n_rows = shape, ranks.n_rows
    n_chunks = -(-n_labelings // CHUNK)
    require_memory(
        n_chunks * n_components * bits * n_rows * WORDS * 8,
        f"Permuting {n_components + 1:,} classes over {n_rows:,} rows",
        "Group the classes.",
    )
    members = aligned_zeros((n_chunks, n_components, bits, n_rows + 1, WORDS), np.int64)
    # Spare lanes repeat the last labeling, so that their sums pass no more often than real ones.
    lanes = np.minimum(np.arange(n_chunks * CHUNK), n_labelings - 1)
    for index in range(n_components):
        by_row = component(index).view(np.uint8)[lanes].T.copy()
        for bit in range(bits):
            words = np.packbits(by_row >> bit & 1, axis=1, bitorder="little").view(np.int64)
            members[:, index, bit, :n_rows] = words.reshape(n_rows, n_chunks, WORDS).swapaxes(0, 1)
    depth = (n_rows * (2**bits - 1) + 1).bit_length()
    has = both_orders and ranks.has_ties, ranks.has_gaps
    parts = max(1, n_rows * WORDS * 8 // _BYTES_A_PART)
    return Addends(members, ranks.real_rows, _extremes(ranks), depth, parts, *has)


def _extremes(ranks: Ranks) -> NDArray[np.int32]:
    """With missing values only the very ends: a pair with a gap can score high on few rows."""
    count = 1 if ranks.has_gaps else min(_MOST_EXTREMES, ranks.n_rows)
    extremes = np.zeros((count, 2, ranks.n_columns + ROW_WORD), np.int32)
    for start, stop in blocks_of(ranks.n_columns, ranks.n_rows):
        ordered = np.sort(ranks.doubled[start:stop, : ranks.n_rows], axis=1).T
        extremes[:, 0, start:stop] = ordered[:count]
        extremes[:, 1, start:stop] = ordered[::-1][:count]
    return extremes


def _slot_size(addends: Addends) -> tuple[int, int]:
    """The room for one pair's lists of rows, and the planes of each of its sums."""
    listed = TERMS_A_PAIR * (addends.members.shape[3] + ROWS_AT_ONCE)
    return listed, addends.depth + FRACTION_BITS + PLANES_AT_ONCE


def _slots(addends: Addends, threads: int) -> int:
    """The pairs in a batch. Their lists stay mostly empty, but `ulimit -v` counts them whole."""
    (listed, planes), components = _slot_size(addends), addends.members.shape[1]
    lists, sums = 4 * listed, 3 * components * planes * WORDS * 8
    in_all_threads = threads * (lists + sums)
    require_memory(
        2 * in_all_threads, f"A search on {threads:,} threads", f"Lower {ref('threads')}."
    )
    fitting = free_memory() // (_SHARE_OF_FREE_MEMORY * in_all_threads)
    return int(np.clip(min(_BYTES_A_BATCH // (lists // 8 + sums), fitting), 1, _MOST_SLOTS))


def _batch(addends: Addends, slots: int) -> Batch:
    _, components, bits, n_rows, _ = addends.members.shape
    words, (listed, planes) = len(addends.real_rows), _slot_size(addends)
    in_steps = components * bits * addends.parts > 1
    return Batch(
        partners=np.zeros(slots + ROW_WORD, np.int32),
        pairs=np.zeros(slots, batches.PAIR),
        sides=np.zeros((slots, 3), batches.SIDE),
        bits=np.zeros((slots, 3, words), np.uint32),
        terms=np.zeros(slots * TERMS_A_PAIR, batches.TERM),
        rows=np.empty((slots + 1) * listed, np.int32),
        ends=np.zeros(3, np.int64),
        sums=aligned_zeros(
            (1 + (slots if in_steps else 1), 3, components, planes, WORDS), np.int64
        ),
        reference=np.zeros(words, np.uint32),
        flipped=aligned_zeros((n_rows, WORDS), np.int64),
    )
