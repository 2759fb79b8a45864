"""The best pairs under each labeling of a statistic, whole or in shards."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.errors import ref
from polars_tsp._core.limits import free_memory, require_memory
from polars_tsp._core.parallel import Runner, block_length, blocks_of, spans
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import fill_margins
from polars_tsp.search.partition import scan_blocks, shard_offsets
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.shortlist import BYTES_A_CANDIDATE, CANDIDATE, Shortlist
from polars_tsp.search.statistic import Statistic, search_data
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals

_LABELINGS_A_PASS = 1024


def best_pairs(
    ranks: Ranks,
    statistic: Statistic,
    top_k: TopK,
    runner: Runner,
    *,
    shard: int = 0,
    n_shards: int = 1,
) -> Candidates:
    """Each labeling's picked pairs, best first. One shard of several gives all that could be."""
    alone, n_labelings = n_shards == 1, len(statistic.labels)
    passes = spans(n_labelings, _labelings_a_pass(ranks, n_labelings, top_k, alone))
    offsets = shard_offsets(ranks.n_columns, shard, n_shards)

    def search(
        numbers: NDArray[np.intp], optimistic: bool, advance: Callable[[float], object]
    ) -> Candidates:
        shortlist = Shortlist(top_k, len(numbers), ranks.n_columns, optimistic=optimistic)
        scanner = statistic.take(numbers).scanner(ranks, top_k, offsets, runner)
        for _ in scan_blocks(scanner, shortlist, runner, shortlist.expect):
            advance(1 / len(scanner.blocks))
        found = shortlist.close(final=alone).copy()
        found["labeling"] = numbers[found["labeling"]]
        if not optimistic or not len(again := numbers[shortlist.cut_short()]):
            return found
        redone = search(again, False, lambda _: None)
        found = np.concatenate([found[~np.isin(found["labeling"], again)], redone])
        return found[np.argsort(found["labeling"], kind="stable")]

    # A shard cannot tell whether a cutoff rose too soon, so it uses the safe length.
    with runner.tracking("Searching pairs", len(passes)) as advance:
        return np.concatenate([search(np.arange(*span), alone, advance) for span in passes])


def margins(
    ranks: Ranks, labels: NDArray[np.int16], pairs: Candidates, top_k: TopK, runner: Runner
) -> Reals:
    """The margins of one labeling's picked pairs, which a search by pair order never needed."""
    pairs = pairs.copy()
    if top_k.tie_break != "margin":
        data = search_data(ranks, labels[None], top_k)
        runner.map(
            lambda span: fill_margins(data, pairs[slice(*span)]),
            blocks_of(len(pairs), ranks.n_rows * len(data.class_sizes), share=16),
        )
    return np.array(pairs["margin"], dtype=np.float64)


def _labelings_a_pass(ranks: Ranks, n_labelings: int, top_k: TopK, alone: bool) -> int:
    """As many as the kernel likes, or as surely fit in memory."""
    likely = top_k.likely_candidates(ranks.n_columns)
    kept = 2 * CANDIDATE.itemsize * n_labelings * (min(top_k.k, likely) if alone else likely)
    require_memory(
        kept + BYTES_A_CANDIDATE * likely,
        f"A search for k={top_k.k:,} pairs"
        + f" under {n_labelings:,} labelings" * (n_labelings > 1),
        f"Lower {ref('k')}"
        + f" or {ref('nperm')}" * (n_labelings > 1)
        + ("." if alone else ", or use one shard."),
    )
    at_worst = BYTES_A_CANDIDATE * top_k.most_candidates(ranks.n_columns)
    surely_fit = (free_memory() - kept) // at_worst
    # With more candidates than this, sorting them is the cost, not the pass.
    enough = block_length(BYTES_A_CANDIDATE * likely, share=512)
    return max(1, min(_LABELINGS_A_PASS, surely_fit, enough))
