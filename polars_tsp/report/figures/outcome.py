"""One pair: what its two sides mean for the target, and how each stratum agrees."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from polars_tsp.report.figures.canvas import FAINT, INK
from polars_tsp.report.figures.charts import draw_chart
from polars_tsp.report.figures.marks import Mark
from polars_tsp.report.figures.rows import label_rows, title_pair
from polars_tsp.report.text import number, shorten
from polars_tsp.results import (
    ScreenRecord,
)

MOST_STRATA = 12

_FEWEST_FOR_SHARES = 6


def draw_outcome(axes: Axes, result: ScreenRecord, row: int, _marks: list[Mark]) -> None:
    """Kaplan–Meier curves, or the amounts, on each side of a pair."""
    draw_chart(axes, result.sides[row])
    effect = number(result.summary["effect"][row])
    title_pair(axes, result, row, f"{_pair_name(result, row)}\n{result.effect_kind} {effect}")


def draw_effects(axes: Axes, result: ScreenRecord, row: int, _marks: list[Mark]) -> None:
    """The forest plot of a pair."""
    draw_chart(axes, result.forests[row])
    title_pair(axes, result, row, _pair_name(result, row))


def shown_strata(result: ScreenRecord) -> list[int]:
    """The largest, if at least two have enough samples for a share to mean something."""
    sizes = np.bincount(result.design.strata)
    largest = np.argsort(-sizes, kind="stable")[:MOST_STRATA]
    shown = [int(code) for code in largest if sizes[code] >= _FEWEST_FOR_SHARES]
    return sorted(shown, key=result.design.strata_names.__getitem__) if len(shown) > 1 else []


def draw_strata(axes: Axes, result: ScreenRecord, row: int, marks: list[Mark]) -> None:
    """A row a stratum, with each class's share of a ≥ b."""
    design, shown = result.design, shown_strata(result)
    for mark in marks:
        within = (mark.rows[design.strata[mark.rows] == code] for code in shown)
        shares = [result.share(row, rows) for rows in within]
        axes.plot(shares, range(len(shown)), mark.shape, mfc=mark.fill, mec=INK, mew=0.5, ms=6)
    axes.hlines(range(len(shown)), 0, 1, color=FAINT, linewidth=0.6, zorder=0)
    sizes = np.bincount(design.strata)
    names = [f"{shorten(design.strata_names[code], 12)} ({sizes[code]:,})" for code in shown]
    label_rows(axes, names, [True] * len(shown))
    axes.set(xlim=(-0.06, 1.06), xticks=[0, 0.5, 1], xlabel="Samples with a ≥ b")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines["left"].set_visible(False)
    title_pair(axes, result, row, _pair_name(result, row, letters=11))


def _pair_name(result: ScreenRecord, row: int, letters: int = 15) -> str:
    a, b = result.summary.select("a", "b").row(row)
    return f"a: {shorten(a, letters)}, b: {shorten(b, letters)}"
