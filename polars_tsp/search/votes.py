"""The k-TSP score of switchBox: how much a > b speaks for the second of two classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.votes import VoteFormula, fill_vote_scores
from polars_tsp.search.one_labeling import tile, tile_scanner
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.shortlist import CANDIDATE, pick
from polars_tsp.search.statistic import Scanner, search_data
from polars_tsp.search.top_k import TopK


@dataclass(frozen=True)
class Votes:
    labels: NDArray[np.int16]
    """One labeling × rows, of 0 and 1."""

    def take(self, labelings: NDArray[np.intp]) -> Self:
        return self

    def scanner(self, ranks: Ranks, top_k: TopK, offsets: range, runner: Runner) -> Scanner:
        formula, data = VoteFormula(), search_data(ranks, self.labels, top_k)
        sizes = data.class_sizes
        rank_term = ranks.n_columns * sizes.sum() / (formula.rank_term_divisor * sizes.prod())
        tiling = tile(ranks, self.labels[0], True, offsets, runner)
        # The least difference in mean sign(a − b) that the rank term can still lift to the cutoff.
        return tile_scanner(
            VoteFormula, data, lambda cutoff: 2 * (cutoff - rank_term) - 1e-5, tiling
        )

    def best_among(
        self, pairs: NDArray[np.int64], ranks: Ranks, top_k: TopK, runner: Runner
    ) -> Candidates:
        """The picked ones of some pairs × 2 positions, best first."""
        listed, data = np.zeros(len(pairs), dtype=CANDIDATE), search_data(ranks, self.labels, top_k)
        listed["a"], listed["b"] = pairs.T
        runner.map(
            lambda span: fill_vote_scores(VoteFormula(), data, listed[slice(*span)]),
            blocks_of(len(listed), ranks.n_rows, share=16),
        )
        return pick([listed[listed["score"] > 0]], top_k, 1, ranks.n_columns)
