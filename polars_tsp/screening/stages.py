"""The stages of a screen. `screen` takes them in one call, and the workflow as jobs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp.data.dataset import Source
from polars_tsp.pairs.options import Scaling
from polars_tsp.pairs.scaling import standardize
from polars_tsp.relief.options import check_settings
from polars_tsp.screening.binning import searched_outcome
from polars_tsp.screening.labelings import Labelings, Search, contrasts_of
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.relief import why_no_relief
from polars_tsp.search.choice import statistic_for
from polars_tsp.search.top_k import TopK
from polars_tsp.study.prepare import prepare
from polars_tsp.study.reading import Study

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


@dataclass(frozen=True)
class RankedStudy:
    study: Study
    ranks: "Ranks"
    """Of the values as they are compared, which may be scaled."""

    @classmethod
    def of(cls, study: Study, scaling: Scaling, runner: Runner) -> Self:
        from polars_tsp.search.ranks import Ranks

        values = study.measurements
        scaled = standardize(values.block(0, values.shape[0])) if scaling.scale else values
        return cls(study, Ranks.of(scaled, runner))


def prepare_screen(frame: Source, options: ScreenOptions) -> RankedStudy:
    """Check the table, and rank within each sample."""
    study = prepare(frame, options)
    # A bad option must not wait for the search.
    contrasts_of(searched_outcome(study.outcome, options), options)
    if why_no_relief(study, options) is None:
        check_settings(options, study.outcome)
    return RankedStudy.of(study, options, options.runner)


def search_shard(
    ranked: RankedStudy, options: ScreenOptions, shard: int = 0, n_shards: int = 1
) -> NDArray[np.void]:
    """One shard's candidates under every labeling. A lone shard's need no merging."""
    from polars_tsp.search.driver import best_pairs

    found = []
    for statistic, top_k, first in _searches(ranked.study, options):
        found.append(
            best_pairs(
                ranked.ranks, statistic, top_k, options.runner, shard=shard, n_shards=n_shards
            )
        )
        found[-1]["labeling"] += first
    return np.concatenate(found)


def merge_shards(
    ranked: RankedStudy, options: ScreenOptions, shards: Iterable[NDArray[np.void]]
) -> NDArray[np.void]:
    """Each labeling's picked pairs, best first."""
    from polars_tsp.search.shortlist import Shortlist

    searches = _searches(ranked.study, options)
    ends = [search.first + len(search.statistic.labels) for search in searches]
    shortlists = [Shortlist(s.top_k, ends[-1], ranked.ranks.n_columns) for s in searches]
    for shard in shards:
        parts = np.split(shard, np.searchsorted(shard["labeling"], ends[:-1]))
        for shortlist, part in zip(shortlists, parts, strict=True):
            shortlist.add(part)
    return np.concatenate([shortlist.close(final=True) for shortlist in shortlists])


def smallest_search(ranked: RankedStudy, options: ScreenOptions) -> Callable[[], object]:
    """A call that needs the same kernels as `search_shard`, for one pair. It can be pickled."""
    from polars_tsp.search.driver import best_pairs

    study, ranks = ranked.study, ranked.ranks.take_columns(np.arange(2))
    orders = np.tile(np.arange(ranks.n_rows, dtype=np.int32), (2, 1))
    contrast = contrasts_of(searched_outcome(study.outcome, options), options)[0]
    statistic = statistic_for(contrast, study.design, orders)
    return partial(best_pairs, ranks, statistic, TopK(k=1), Runner())


def _searches(study: Study, options: ScreenOptions) -> list[Search]:
    relief = why_no_relief(study, options) is None
    return Labelings.draw(study, options).searches(options, relief=relief)
