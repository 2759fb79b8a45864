"""The options that decide a prepared study."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from polars_tsp._core.options import option
from polars_tsp.data.options import DesignedRoles
from polars_tsp.stats.r_random import Seeded

Depth: TypeAlias = Literal["auto", "check", "thin", "keep"]


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Seeded, DesignedRoles):
    """All that decides a prepared study."""

    depth: Depth = option(
        "auto", "If sequencing depth follows the target: correct, stop, thin to the least, go on."
    )
