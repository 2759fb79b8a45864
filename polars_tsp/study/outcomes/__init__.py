"""The kinds of outcome. A new one is a subclass of `Outcome`, listed here."""

from polars_tsp.study.outcomes.base import Outcome
from polars_tsp.study.outcomes.classes import Classes
from polars_tsp.study.outcomes.continuous import Continuous
from polars_tsp.study.outcomes.survival import Survival

__all__ = ["OUTCOMES", "TASKS", "Classes", "Continuous", "Outcome", "Survival"]

OUTCOMES: dict[str, type[Outcome]] = {kind.task: kind for kind in (Classes, Continuous, Survival)}
TASKS = tuple(task for task, kind in OUTCOMES.items() if kind.is_one_column)
"""What the option `task` chooses from."""
