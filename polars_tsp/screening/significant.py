"""All pairs that hold up, whatever `k` and `disjoint`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp.screening.description import ClassContrasts
from polars_tsp.screening.pair_names import name_pairs
from polars_tsp.search.choice import statistic_for
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Indices, Reals
from polars_tsp.stats.design import Design
from polars_tsp.stats.fdr import NullCounts
from polars_tsp.stats.max_t import keys_of
from polars_tsp.stats.permutations import ALPHA
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks

Take = Callable[[NDArray[np.void]], object]

_GROWTH = 8


class Selection(NamedTuple):
    """The pairs in one bin of `NullCounts` and above it."""

    lowest: int
    size: int
    rates: Reals | None = None
    """Each bin's false discovery rate, if that chose them."""


@dataclass(frozen=True)
class SignificantPairs:
    """All that it takes to find them again, by one pass under the real labels."""

    ranks: "Ranks"
    names: list[str]
    outcome: Outcome
    contrasts: list[Outcome]
    design: Design
    top_k: TopK
    null: NullCounts
    best: list[complex]
    """The key of each contrast's best real pair."""
    sep: str

    @property
    def lowest_holding(self) -> int:
        """The first bin whose pairs hold up, which may be past the last."""
        return int(np.count_nonzero(self.null.adjusted > ALPHA))

    def count(self, lowest: int, runner: Runner, holding: Take = len) -> Indices:
        """The real pairs in each bin from `lowest` on. Those that hold up also go to `holding`."""
        counts, first = np.zeros(len(self.null.edges), np.int64), self.lowest_holding

        def take(pairs: NDArray[np.void]) -> None:
            bins = self.null.bins(keys_of(pairs))
            np.add.at(counts, bins, 1)
            holding(pairs[bins >= first])

        self._visit(lowest, take, runner)
        return counts

    def within_rate(self, fdr: float, runner: Runner) -> Selection:
        """Count ever more pairs, until their false discovery rate passes `fdr`."""
        found, top = 1, len(self.null.edges) - 1
        while True:
            lowest = min(int(np.sum(self.null.expected > _GROWTH * fdr * found)), top)
            rates = self.null.rates(counts := self.count(lowest, runner))
            if rates[lowest] > fdr or lowest == 0:
                lowest += int(np.count_nonzero(rates[lowest:] > fdr))
                return Selection(lowest, int(counts[lowest:].sum()), rates)
            found = max(int(counts.sum()), _GROWTH * found)

    def tables(self, chosen: Selection, runner: Runner) -> Iterator[pl.DataFrame]:
        """Best first, in at least one block."""
        from polars_tsp.search.threshold_scan import best_first

        classes = ClassContrasts.of(NullModel.of(self.outcome, self.design))
        for pairs in best_first(lambda take: self._visit(chosen.lowest, take, runner)):
            bins = self.null.bins(keys_of(pairs))
            table = name_pairs(self.names, pairs, self.sep).with_columns(
                favours=classes.favours(self.ranks, pairs, runner),
                mi=pairs["score"].copy(),
                mi_p_adjusted=self.null.adjusted[bins],
                **({} if chosen.rates is None else {"fdr": chosen.rates[bins]}),
            )
            if len(self.contrasts) > 1:
                table.insert_column(4, classes.named(pairs["labeling"].copy()).alias("marks"))
            yield table

    def _visit(self, lowest: int, take: Take, runner: Runner) -> None:
        from polars_tsp.search.threshold_scan import visit_pairs

        for number, contrast in enumerate(self.contrasts):
            if self.null.bins(np.array(self.best[number])) < lowest:
                continue

            def label(found: NDArray[np.void], number: int = number) -> None:
                found["labeling"] = number
                take(found)

            statistic, least = statistic_for(contrast, self.design), self.null.edges[lowest]
            visit_pairs(self.ranks, statistic, self.top_k, least, label, runner)
