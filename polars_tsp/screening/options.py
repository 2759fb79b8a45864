"""The options of `rank` and `screen`, by the first stage that they touch."""

from dataclasses import dataclass
from typing import Literal

from polars_tsp._core.checks import whole_number
from polars_tsp._core.limits import MAX_CLASSES, MAX_NPERM
from polars_tsp._core.options import Options, option
from polars_tsp._core.parallel import Running
from polars_tsp.pairs.options import Scaling
from polars_tsp.relief.estimators import task_of
from polars_tsp.relief.options import ReliefOptions
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.r_random import Seeded
from polars_tsp.study.label_free import LabelFreeFilters
from polars_tsp.study.options import DesignedRoles, StudyOptions


@dataclass(frozen=True, kw_only=True)
class Naming(Options):
    sep: str = option("__", "What joins the two names of a pair.")


def _bins(name: str, value: object) -> object:
    if isinstance(value, str) and value.isdecimal():
        value = int(value)
    return value if value == "praznik" else whole_number(name, value, least=2, limit=MAX_CLASSES)


@dataclass(frozen=True, kw_only=True)
class Binning(Options):
    bins: int | Literal["praznik"] | None = option(
        None,
        "Cut a numeric target into so many quantile bins, or into those of praznik.",
        kind=str,
        check=_bins,
    )


@dataclass(frozen=True, kw_only=True)
class RankOptions(Running, Naming, Scaling, Binning, TopK, LabelFreeFilters, DesignedRoles):
    disjoint: bool = False
    both_orders: bool = False


@dataclass(frozen=True, kw_only=True)
class PrepareOptions(Scaling, StudyOptions):
    """What `stages.prepare_screen` reads."""


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Seeded, Binning, TopK):
    """What `stages.search_shard` and `stages.merge_shards` read."""

    nperm: int = option(999, "How many permutations repeat the search.", least=2, limit=MAX_NPERM)
    per_class: bool = option(False, "List k pairs for each class against the rest.")
    relief: bool = option(True, "Also score the best pairs with Relief.")


@dataclass(frozen=True, kw_only=True)
class ResultOptions(ReliefOptions, Naming):
    """What `build_result` reads beside those."""


@dataclass(frozen=True, kw_only=True)
class ScreenOptions(Running, ResultOptions, PrepareOptions, SearchOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.event is None:
            vars(self).update(task=task_of(self.estimator, self.task))
