"""The options that decide a prepared study."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from polars_tsp._core.options import option
from polars_tsp.data.calls import TableCall
from polars_tsp.data.options import DesignColumns, Positive, Roles
from polars_tsp.stats.r_random import Seeded
from polars_tsp.study.label_free import LabelFreeFilters
from polars_tsp.study.outcomes import TASKS

Depth: TypeAlias = Literal["auto", "check", "thin", "keep"]


@dataclass(frozen=True, kw_only=True)
class Supervised(TableCall, Roles):
    task: str | None = option(
        None, "How to read a target whose values leave it open.", kind=Literal[TASKS]
    )


@dataclass(frozen=True, kw_only=True)
class DesignedRoles(Positive, DesignColumns, Supervised):
    """The roles of all columns."""


@dataclass(frozen=True, kw_only=True)
class StudyOptions(LabelFreeFilters, Seeded, DesignedRoles):
    """All that decides a prepared study."""

    depth: Depth = option(
        "auto", "If sequencing depth follows the target: correct, stop, thin to the least, go on."
    )
