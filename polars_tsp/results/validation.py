"""How well a signature predicted."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_tsp._core.notes import Note
from polars_tsp._core.wording import Wording
from polars_tsp.results.signature import Label
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.design import DesignTerms
from polars_tsp.stats.meta_analysis import MOST_FOREST_ROWS
from polars_tsp.stats.metrics import Estimate

__all__ = [
    "FOLD_INFLATION",
    "MOST_FOREST_ROWS",
    "RANDOM_PANELS",
    "Estimate",
    "MainFigures",
    "ValidationRecord",
    "decision_table",
]

RANDOM_PANELS = 39
FOLD_INFLATION = 2
"""Each held-out sample also trains the other folds, which can double the variance in noise."""


@dataclass(frozen=True, eq=False)
class MainFigures:
    """What one sentence on a validation needs."""

    n_samples: int
    n_folds: int
    """Of all repeats together, or 0 for a new cohort."""
    options: dict[str, Any]
    terms: DesignTerms
    chance: float
    estimates: dict[str, Estimate]
    """Each figure with its 95% interval, the main one first."""

    @property
    def beats_chance(self) -> bool:
        return bool(next(iter(self.estimates.values()), Estimate()).low > self.chance)


@dataclass(frozen=True, eq=False)
class ValidationRecord(MainFigures):
    target: str
    wording: Wording
    classes: list[Label]
    positive: Label | None
    """The one of two classes that the figures speak of."""
    training_share_high: float | None
    ranking: tuple[str, float]
    """The figure by which strata and models are compared, and its value by chance."""
    p_values: dict[str, float]
    charts: tuple[Chart, ...]
    by_stratum: pl.DataFrame
    by_stratum_alone: pl.DataFrame
    """The same without allowing for the covariates."""
    comparison: pl.DataFrame
    per_class: pl.DataFrame
    confusion: pl.DataFrame
    recurrence: pl.DataFrame
    replication: pl.DataFrame
    notes: tuple[Note, ...]
    within: MainFigures | None


def decision_table(charts: Iterable[Chart]) -> pl.DataFrame:
    """The points of the decision curves."""
    numbers = dict.fromkeys(["threshold", "signature", "treat_all", "treat_none"], pl.Float64())
    rows = [
        (chart.subject, *point)
        for chart in charts
        if chart.style == "decision"
        for point in zip(chart.curves[0].x, *(curve.y for curve in chart.curves), strict=True)
    ]
    return pl.DataFrame(rows, {"event": pl.String()} | numbers, orient="row")
