"""How many of all pairs reach each score under permutation, estimated from a sample of them.

Rare scores take many pairs to be seen, and common ones few. So ever larger samples are scanned,
each above a higher cutoff, and all give about the same number of hits.
"""

from math import comb

import numpy as np

from polars_tsp._core.parallel import Runner, spans
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp.search.partition import scan_blocks
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.statistic import Scanner, Statistic
from polars_tsp.search.threshold_scan import FixedCutoff
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.max_t import Keys, keys_of

_SHARE_OF_PAIRS = 128
_FEWEST_PAIRS, _MOST_PAIRS = 2**14, 2**23
_FEWEST_COLUMNS = 2048
_MOST_LABELINGS = 1024
_HITS = 2**13
_GROWTH = 8
_PAIRS_A_BLOCK = 2**15


def null_tail(
    ranks: Ranks, statistics: list[Statistic], top_k: TopK, seed: int, runner: Runner
) -> tuple[Keys, Reals]:
    """Rising keys from 0, and how many pairs, of all statistics, reach each on average."""
    random, n_pairs = np.random.default_rng(abs(seed)), comb(ranks.n_columns, 2)
    # Shuffled, since neighbouring columns are often alike.
    columns = random.permutation(ranks.n_columns)[: max(_FEWEST_COLUMNS, ranks.n_columns // 4)]
    labelings = np.sort(random.permutation(len(statistics[0].labels))[:_MOST_LABELINGS])
    sample, offsets = ranks.take_columns(columns), range(1, len(columns))
    scanners = [each.take(labelings).scanner(sample, top_k, offsets, runner) for each in statistics]
    last = min(max(n_pairs // _SHARE_OF_PAIRS, _FEWEST_PAIRS), _MOST_PAIRS)
    size, least = _HITS // len(labelings), np.complex128(0)
    keys: list[Keys] = []
    expected: list[Reals] = []
    while True:
        size = 2 * n_pairs if min(size, last) >= n_pairs else min(size, last)
        scanned, hits = _scan(scanners, len(columns), size, (least, len(labelings)), runner)
        # The cutoff counts as a hit, so that no estimate is 0.
        found = np.append(least, hits)
        counts = (len(found) - np.searchsorted(found, found)) * n_pairs / (scanned * len(labelings))
        if size >= min(last, n_pairs):
            return np.concatenate([*keys, found]), np.concatenate([*expected, counts])
        least, size = found[max(len(found) - _HITS // _GROWTH, 0)], size * _GROWTH
        keys.append(found[found < least])
        expected.append(counts[found < least])


def _scan(
    scanners: list[Scanner], n_columns: int, size: int, cutoff: tuple[complex, int], runner: Runner
) -> tuple[int, Keys]:
    """Of about `size` pairs, on the first diagonals: their number, and the sorted hits."""
    length = min(size, n_columns)
    stop = min(1 + size // length, n_columns)
    blocks = [(*span, 1, stop) for span in spans(length, max(_PAIRS_A_BLOCK // stop, 1))]
    hits = [np.empty(0, np.complex128)]

    def take(found: Candidates) -> None:
        hits.append(keys_of(found))

    for scanner in scanners:
        list(scan_blocks(scanner._replace(blocks=blocks), FixedCutoff(*cutoff, take), runner))
    scanned = int(np.minimum(length, n_columns - np.arange(1, stop)).sum())
    return scanned, np.sort(np.concatenate(hits))
