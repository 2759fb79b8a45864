"""All pairs that hold up, whatever `k` and `disjoint`, and the genes behind them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp.screening.description import ClassContrasts
from polars_tsp.screening.pair_names import name_pairs
from polars_tsp.search.choice import statistic_for
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.design import Design
from polars_tsp.stats.max_t import SCORE_STEP, MaxT, keys_of
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


@dataclass(frozen=True)
class SignificantPairs:
    """All that it takes to find them again, by one pass under the real labels."""

    ranks: "Ranks"
    names: list[str]
    outcome: Outcome
    contrasts: list[Outcome]
    design: Design
    top_k: TopK
    test: MaxT
    best: list[complex]
    """The key of each contrast's best real pair."""
    sep: str

    def tables(self, runner: Runner) -> Iterator[pl.DataFrame]:
        """Best first, in at least one block."""
        from polars_tsp.search.threshold_scan import best_first

        classes = ClassContrasts.of(NullModel.of(self.outcome, self.design))
        for pairs in best_first(lambda take: self._visit(take, runner)):
            table = name_pairs(self.names, pairs, self.sep).with_columns(
                favours=classes.favours(self.ranks, pairs, runner),
                mi=pairs["score"].copy(),
                mi_p_adjusted=self.test.p_values(keys_of(pairs)),
            )
            if len(self.contrasts) > 1:
                table.insert_column(4, classes.named(pairs["labeling"].copy()).alias("marks"))
            yield table

    def genes(self, runner: Runner) -> pl.DataFrame:
        """A row a gene, those in most pairs first."""
        tally = _GeneTally(len(self.names))
        self._visit(tally.add, runner)
        model = NullModel.of(self.outcome, self.design)
        classes = ClassContrasts.of(model)
        ranks, paired = self.ranks, tally.counts > 0

        def describe(span: tuple[int, int]) -> tuple[NDArray[np.intp], Reals, Reals]:
            doubled = ranks.doubled[slice(*span), : ranks.n_rows]
            own = np.where(doubled > 0, doubled / ranks.n_columns, np.nan)
            scores, some = np.full(len(own), np.nan), paired[slice(*span)]
            best = tally.best[slice(*span)][some]
            signs = ranks.signs(best["a"], best["b"])
            scores[some] = model.scores(np.minimum(signs + 1, 1).T)
            return classes.highest(own), scores, model.scores(own.T)

        parts = runner.map(describe, blocks_of(ranks.n_columns, ranks.n_rows, 1 / 8))
        direction, pair_score, own_score = map(np.concatenate, zip(*parts, strict=True))
        columns = {
            "gene": self.names,
            "n_pairs": tally.counts,
            "direction": classes.named(direction),
            "partner": pl.Series([*self.names, None]).gather(np.where(paired, tally.partners, -1)),
            "mi": np.where(paired, tally.best["score"], np.nan),
            "pair_score": pair_score,
            "own_score": own_score,
        }
        table = pl.DataFrame(columns, nan_to_null=True)
        return table.sort("n_pairs", "mi", descending=True, nulls_last=True, maintain_order=True)

    def _visit(self, take: Callable[[NDArray[np.void]], object], runner: Runner) -> None:
        from polars_tsp.search.threshold_scan import visit_pairs

        least = np.complex128(self.test.critical)
        for number, contrast in enumerate(self.contrasts):
            if least >= self.best[number]:
                continue

            def sift(found: NDArray[np.void], number: int = number) -> None:
                found["labeling"] = number
                take(found[keys_of(found) > least])

            statistic = statistic_for(contrast, self.design)
            visit_pairs(self.ranks, statistic, self.top_k, least.real - SCORE_STEP, sift, runner)


class _GeneTally:
    """Each gene's count and best pair. Of equal pairs, that with the earlier partner is kept."""

    def __init__(self, n_genes: int) -> None:
        from polars_tsp.search.shortlist import CANDIDATE

        self.counts, self.partners = np.zeros(n_genes, np.int64), np.zeros(n_genes, np.int64)
        self.best = np.zeros(n_genes, CANDIDATE)

    def add(self, pairs: NDArray[np.void]) -> None:
        for own, other in ("ab", "ba"):
            genes, scores = pairs[own], pairs["score"]
            self.counts += np.bincount(genes, minlength=len(self.counts))
            so_far = self.best["score"][genes]
            tied = (scores == so_far) & (pairs[other] < self.partners[genes])
            better = pairs[(scores > so_far) | tied]
            better = better[np.lexsort((better[other], -better["score"]))]
            genes, first = np.unique(better[own], return_index=True)
            self.best[genes], self.partners[genes] = better[first], better[first][other]
