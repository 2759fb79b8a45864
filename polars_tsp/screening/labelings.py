"""The real labels and the permuted ones, and the searches that they need."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.errors import ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import Runner
from polars_tsp.screening.binning import searched_outcome
from polars_tsp.screening.options import SearchOptions
from polars_tsp.search.choice import statistic_for
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.design import Design
from polars_tsp.stats.fdr import NullCounts
from polars_tsp.stats.max_t import MaxT
from polars_tsp.stats.r_random import RStream
from polars_tsp.study.arrangements import all_orders
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.permutations import draw_orders
from polars_tsp.study.reading import Study

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks
    from polars_tsp.search.statistic import Statistic

MOST_PAIRS_FOR_RELIEF = 50

_BYTES_A_LABEL = 24  # Its place in an order, its class and its outcome, with their copies.


class Search(NamedTuple):
    statistic: "Statistic"
    top_k: TopK
    first: int
    """The number that its first labeling has among those of all searches."""


@dataclass(frozen=True)
class Labelings:
    """The real labeling, then the permuted ones. A seed always gives the same."""

    contrasts: list[Outcome]
    """What pairs are searched for: the target, or each class against the rest."""
    design: Design
    seed: int
    orders: NDArray[np.int32]
    """Labelings × rows: whose target each row takes."""
    distinct: NDArray[np.intp]
    """The labelings that differ. Few rows allow few, and each is searched once."""
    which: NDArray[np.intp]
    """Each labeling's place in `distinct`."""
    stream: RStream
    """Where Relief's draws go on."""
    exhaustive: bool
    """Whether these are all the arrangements that the design allows, rather than a draw."""

    @classmethod
    def draw(cls, study: Study, options: SearchOptions) -> Self:
        outcome, nperm = searched_outcome(study.outcome, options), options.nperm
        seed = study.seed if options.seed is None else options.seed
        require_memory(
            _BYTES_A_LABEL * nperm * len(outcome.values),
            f"A screen with {nperm:,} permutations of {len(outcome.values):,} rows",
            f"Lower {ref('nperm')}.",
        )
        stream, model = RStream(seed), NullModel.of(outcome, study.design)
        every = all_orders(model, nperm)
        orders = draw_orders(model, stream, nperm) if every is None else every
        keys = outcome.permuted(orders)
        seen: dict[bytes, int] = {}
        which = np.array([seen.setdefault(key.tobytes(), len(seen)) for key in keys])
        distinct, contrasts = np.unique(which, return_index=True)[1], contrasts_of(outcome, options)
        return cls(
            contrasts, study.design, seed, orders, distinct, which, stream, every is not None
        )

    @property
    def adjusted(self) -> bool:
        return self.contrasts[0].is_adjusted(self.design)

    def searches(self, options: SearchOptions, *, relief: bool) -> list[Search]:
        """A permutation needs only its best pair, or those that Relief scores."""
        few = options.part(TopK, k=min(options.k, MOST_PAIRS_FOR_RELIEF) if relief else 1)
        searches, count = [], len(self.distinct)
        for number, contrast in enumerate(self.contrasts):
            statistic = statistic_for(contrast, self.design, self.orders[self.distinct])
            if apart := int(few.k < options.k):
                searches.append(Search(statistic.take(np.arange(1)), options, number * count))
            if count > apart:
                rest = statistic.take(np.arange(apart, count))
                searches.append(Search(rest, few, number * count + apart))
        return searches

    def null_counts(self, ranks: "Ranks", test: MaxT, top_k: TopK, runner: Runner) -> NullCounts:
        from polars_tsp.search.null_tail import null_tail

        statistics = [statistic_for(each, self.design, self.orders) for each in self.contrasts]
        return NullCounts.of(*null_tail(ranks, statistics, top_k, self.seed, runner), test)

    def split(self, picked: NDArray[np.void]) -> list[list[NDArray[np.void]]]:
        """The pairs of each contrast under each labeling."""
        count = len(self.distinct)
        ends = np.searchsorted(picked["labeling"], np.arange(len(self.contrasts) * count + 1))
        return [
            [picked[ends[at] : ends[at + 1]] for at in first + self.which]
            for first in range(0, len(ends) - 1, count)
        ]


def contrasts_of(outcome: Outcome, options: SearchOptions) -> list[Outcome]:
    return outcome.per_class() if options.per_class else [outcome]
