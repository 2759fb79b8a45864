"""How well a signature predicted."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_tsp._core.notes import Note
from polars_tsp._core.wording import Wording
from polars_tsp.results.signature import Label
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.metrics import Estimate

FOLD_INFLATION = 2
"""Each held-out sample also trains the other folds, which can double the variance in noise."""


@dataclass(frozen=True, eq=False)
class ValidationRecord:
    target: str
    wording: Wording
    classes: list[Label]
    n_samples: int
    n_folds: int
    """Of all repeats together, or 0 for a new cohort."""
    options: dict[str, Any]
    chance: float
    estimates: dict[str, Estimate]
    """Each figure with its 95% interval, the main one first."""
    charts: tuple[Chart, ...]
    per_class: pl.DataFrame
    confusion: pl.DataFrame
    recurrence: pl.DataFrame
    replication: pl.DataFrame
    notes: tuple[Note, ...]
    within: "ValidationRecord | None"

    @property
    def beats_chance(self) -> bool:
        return bool(next(iter(self.estimates.values())).low > self.chance)
