"""The kinds of outcome. A new one is a subclass of `Outcome`, listed here."""

from polars_tsp.study.outcomes.base import Outcome
from polars_tsp.study.outcomes.classes import Classes
from polars_tsp.study.outcomes.continuous import Continuous
from polars_tsp.study.outcomes.survival import Survival

__all__ = ["OUTCOMES", "Classes", "Continuous", "Outcome", "Survival"]

OUTCOMES: dict[str, type[Outcome]] = {kind.task: kind for kind in (Classes, Continuous, Survival)}
