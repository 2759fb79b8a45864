"""The options of `rank` and `screen`, by the first stage that they touch."""

from dataclasses import dataclass

from polars_tsp._limits import MAX_CLASSES, MAX_NPERM
from polars_tsp._options import Options, option
from polars_tsp._parallel import Running
from polars_tsp._rng import Seeded
from polars_tsp.relief.estimators import task_of
from polars_tsp.relief.options import ReliefOptions
from polars_tsp.search.picking import Picking
from polars_tsp.study.options import DesignedRoles, StudyOptions


@dataclass(frozen=True, kw_only=True)
class Scaling(Options):
    scale: bool = option(False, "Standardise each feature first, like R's scale().")


@dataclass(frozen=True, kw_only=True)
class Naming(Options):
    sep: str = option("__", "What joins the two names of a pair.")


@dataclass(frozen=True, kw_only=True)
class RankOptions(Running, Naming, Scaling, Picking, DesignedRoles):
    disjoint: bool = False
    both_orders: bool = False


@dataclass(frozen=True, kw_only=True)
class PrepareOptions(Scaling, StudyOptions):
    """What `stages.prepare_screen` reads."""


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Seeded, Picking):
    """What `stages.search_shard` and `stages.merge_shards` read."""

    nperm: int = option(999, "How many permutations repeat the search.", least=2, limit=MAX_NPERM)
    bins: int = option(3, "Quantile bins for a numeric target.", least=2, limit=MAX_CLASSES)


@dataclass(frozen=True, kw_only=True)
class ConcludeOptions(ReliefOptions, Naming):
    """What `conclude` reads beside those."""


@dataclass(frozen=True, kw_only=True)
class ScreenOptions(Running, ConcludeOptions, PrepareOptions, SearchOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(task=task_of(self.estimator, self.task))
