"""One pair: what its two sides mean for the target, and how each stratum agrees."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from polars_tsp._core.checks import counted
from polars_tsp.report.figures.canvas import ACCENT, FAINT, INK, MUTED
from polars_tsp.report.figures.marks import MOST_AS_VECTORS, Mark
from polars_tsp.report.figures.rows import label_rows, title_pair
from polars_tsp.report.tables import pair_signs, share_holding
from polars_tsp.report.text import number, shorten
from polars_tsp.stats.cox import kaplan_meier

if TYPE_CHECKING:
    from polars_tsp.screening import ScreenResult

MOST_STRATA = 12

_CURVES = [(ACCENT, "-"), ("#c2671d", "--"), (MUTED, ":")]
_FEWEST_FOR_SHARES = 6
_GOLDEN = (5**0.5 - 1) / 2


def draw_outcome(axes: Axes, result: "ScreenResult", row: int, _marks: list[Mark]) -> None:
    """Kaplan–Meier curves, or the amounts, on each side of a pair."""
    signs, target = pair_signs(result, row), result.target
    sides = {"a ≥ b": signs >= 0, "a < b": signs < 0}
    if target.events is None:
        _draw_amounts(axes, target.values, sides)
        axes.set_ylabel(shorten(target.name, 28))
    else:
        draw_survival(axes, target.values, target.events, sides, shorten(target.name, 28))
    effect = number(result.summary["effect"][row])
    title_pair(axes, result, row, f"{_pair_name(result, row)}\n{result.effect_kind} {effect}")


def draw_survival(
    axes: Axes,
    times: NDArray[np.float64],
    events: NDArray[np.bool_],
    curves: Mapping[str, NDArray[np.bool_]],
    time_name: str = "time",
) -> None:
    """Up to three curves, with a tick where follow-up ends, and the numbers at risk below."""
    end = float(times.max()) or 1.0
    ticks = [t for t in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, end) if t <= end]
    below = partial(axes.annotate, xycoords=("data", "axes fraction"), textcoords="offset points")
    for line, ((label, rows), (colour, dashes)) in enumerate(
        zip(curves.items(), _CURVES, strict=False)
    ):
        distinct, free = kaplan_meier(times[rows], events[rows])
        named = f"{label} ({counted(int(events[rows].sum()), 'event')})"
        axes.step(
            [0, *distinct], [1, *free], where="post", c=colour, ls=dashes, lw=1.2, label=named
        )
        ended = np.isin(distinct, times[rows & ~events])
        many = ended.sum() > MOST_AS_VECTORS
        axes.plot(distinct[ended], free[ended], "|", c=colour, ms=3.5, mew=0.6, rasterized=many)
        for tick in ticks:
            at_risk, place = f"{np.sum(times[rows] >= tick):,}", (0, -23 - 9 * line)
            below(at_risk, (tick, 0), place, ha="center", color=colour, size=7)
    axes.set(xticks=ticks, xlim=(-0.03 * end, 1.03 * end), ylim=(0, 1.03))
    axes.set_xlabel(f"{time_name}, and the numbers at risk", labelpad=5 + 9 * len(curves))
    axes.set_ylabel("Without an event")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="best", fontsize=7.5)


def _draw_amounts(
    axes: Axes, values: NDArray[np.float64], sides: Mapping[str, NDArray[np.bool_]]
) -> None:
    amounts = [values[rows] for rows in sides.values()]
    for place, (some, (colour, _)) in enumerate(zip(amounts, _CURVES, strict=False)):
        spread = place + 0.4 * (np.arange(len(some)) * _GOLDEN % 1 - 0.5)
        many = len(values) > MOST_AS_VECTORS
        axes.plot(spread, some, "o", c=colour, ms=2.8, mew=0, alpha=0.6, rasterized=many)
    ink = {"color": INK, "linewidth": 0.8}
    axes.boxplot(amounts, positions=[0, 1], widths=0.6, showfliers=False, medianprops=ink)
    axes.set_xticks([0, 1], [f"{side} ({rows.sum():,})" for side, rows in sides.items()])


def shown_strata(result: "ScreenResult") -> list[int]:
    """The largest, if at least two have enough samples for a share to mean something."""
    sizes = np.bincount(result.design.strata)
    largest = np.argsort(-sizes, kind="stable")[:MOST_STRATA]
    shown = [int(code) for code in largest if sizes[code] >= _FEWEST_FOR_SHARES]
    return sorted(shown, key=result.design.strata_names.__getitem__) if len(shown) > 1 else []


def draw_strata(axes: Axes, result: "ScreenResult", row: int, marks: list[Mark]) -> None:
    """A row a stratum, with each class's share of a ≥ b."""
    signs, design, shown = pair_signs(result, row), result.design, shown_strata(result)
    for mark in marks:
        within = (mark.rows[design.strata[mark.rows] == code] for code in shown)
        shares = [share_holding(signs[rows]) for rows in within]
        axes.plot(shares, range(len(shown)), mark.shape, mfc=mark.fill, mec=INK, mew=0.5, ms=6)
    axes.hlines(range(len(shown)), 0, 1, color=FAINT, linewidth=0.6, zorder=0)
    sizes = np.bincount(design.strata)
    names = [f"{shorten(design.strata_names[code], 12)} ({sizes[code]:,})" for code in shown]
    label_rows(axes, names, [True] * len(shown))
    axes.set(xlim=(-0.06, 1.06), xticks=[0, 0.5, 1], xlabel="Samples with a ≥ b")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines["left"].set_visible(False)
    title_pair(axes, result, row, _pair_name(result, row, letters=11))


def _pair_name(result: "ScreenResult", row: int, letters: int = 15) -> str:
    a, b = result.summary.select("a", "b").row(row)
    return f"a: {shorten(a, letters)}, b: {shorten(b, letters)}"
