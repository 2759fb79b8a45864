"""Curves that an outcome worked out: ROC, calibration, Kaplan–Meier, points and boxes."""

from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from polars_tsp.report.figures.canvas import ACCENT, FAINT, INK, MUTED
from polars_tsp.report.figures.forest import draw_forest
from polars_tsp.report.figures.marks import MOST_AS_VECTORS
from polars_tsp.report.text import shorten
from polars_tsp.results import Chart

_MOST_CURVES = 12
_COLOURS, _DASHES = [ACCENT, "#a33b12", "#14694e", "#6a2c8c"], ["-", "--", ":"]
_SIDE_COLOURS = [ACCENT, "#c2671d", MUTED]
_GOLDEN = (5**0.5 - 1) / 2


def draw_chart(axes: Axes, chart: Chart) -> None:
    _STYLES[chart.style](axes, chart)


def _roc(axes: Axes, chart: Chart) -> None:
    for curve, colour, dashes in zip(chart.curves[:_MOST_CURVES], cycle(_COLOURS), cycle(_DASHES)):
        # Before 3.10, matplotlib drops a label that starts with an underscore.
        label = f" {shorten(curve.label, 24)}, {curve.remark}"
        axes.plot(curve.x, curve.y, c=colour, ls=dashes, label=label)
    _unit_square(axes, "1 − specificity", "Sensitivity")
    if chart.curves:
        axes.legend(loc="lower right")


def _calibration(axes: Axes, chart: Chart) -> None:
    (curve,) = chart.curves
    axes.plot(curve.x, curve.y, "o-", c=ACCENT, ms=4)
    for count, x, y in zip(np.ceil(curve.counts), curve.x, curve.y, strict=True):
        text = f"n = {count:,.0f}"
        axes.annotate(text, (x, y), (-4, 4), textcoords="offset points", ha="right", size=7)
    of = f" of {shorten(chart.subject, 24)}" * bool(chart.subject)
    _unit_square(axes, f"Predicted probability{of}", chart.measure)


def _decision(axes: Axes, chart: Chart) -> None:
    for curve, colour, dashes in zip(chart.curves, (ACCENT, MUTED, INK), _DASHES, strict=True):
        axes.plot(curve.x, curve.y, c=colour, ls=dashes, lw=1.2, label=curve.label)
    best = max(*(curve.y.max() for curve in chart.curves), 1e-3)
    axes.set(xlim=(0, 1), ylim=(-0.15 * best, 1.1 * best), ylabel="Net benefit")
    axes.set_xlabel(f"Risk of {shorten(chart.subject, 24)} at which one would treat")
    axes.legend(loc="upper right")


def _survival(axes: Axes, chart: Chart) -> None:
    """With a tick where follow-up ends, and the numbers at risk below."""
    end = float(max(curve.x[-1] for curve in chart.curves)) or 1.0
    ticks = [t for t in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, end) if t <= end]
    below = partial(axes.annotate, xycoords=("data", "axes fraction"), textcoords="offset points")
    for line, curve in enumerate(chart.curves):
        colour, ended = _SIDE_COLOURS[line], curve.censored
        style = {"ls": _DASHES[line], "lw": 1.2, "label": f"{curve.label} ({curve.remark})"}
        axes.step([0, *curve.x], [1, *curve.y], where="post", c=colour, **style)  # type: ignore[arg-type]
        many = ended.sum() > MOST_AS_VECTORS
        axes.plot(curve.x[ended], curve.y[ended], "|", c=colour, ms=3.5, mew=0.6, rasterized=many)
        at_risk = np.append(curve.counts, 0)[np.searchsorted(curve.x, ticks)]
        for tick, count in zip(ticks, at_risk, strict=True):
            below(f"{count:,.0f}", (tick, 0), (0, -23 - 9 * line), ha="center", c=colour, size=7)
    axes.set(xticks=ticks, xlim=(-0.03 * end, 1.03 * end), ylim=(0, 1.03))
    label = f"{shorten(chart.subject, 28)}, and the numbers at risk"
    axes.set_xlabel(label, labelpad=5 + 9 * len(chart.curves))
    axes.set_ylabel("Without an event")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="best", fontsize=7.5)


def _scatter(axes: Axes, chart: Chart) -> None:
    (points,) = chart.curves
    axes.plot(points.x, points.y, "o", c=ACCENT, ms=3, alpha=0.6, rasterized=True)
    axes.axline((points.y[0],) * 2, slope=1, c=FAINT, lw=0.8, zorder=0)
    axes.set(xlabel="Predicted", ylabel=shorten(chart.subject, 50))


def _boxes(axes: Axes, chart: Chart) -> None:
    amounts, places = [box.y for box in chart.curves], range(len(chart.curves))
    many = sum(map(len, amounts)) > MOST_AS_VECTORS
    for place, some, colour in zip(places, amounts, _SIDE_COLOURS, strict=False):
        spread = place + 0.4 * (np.arange(len(some)) * _GOLDEN % 1 - 0.5)
        axes.plot(spread, some, "o", c=colour, ms=2.8, mew=0, alpha=0.6, rasterized=many)
    ink = {"color": INK, "linewidth": 0.8}
    axes.boxplot(amounts, positions=places, widths=0.6, showfliers=False, medianprops=ink)
    axes.set_xticks(places, [f"{box.label} ({len(box.y):,})" for box in chart.curves])
    axes.set_ylabel(shorten(chart.subject, 28))


def _unit_square(axes: Axes, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], c=FAINT, lw=0.8, zorder=0)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.12, 1.05), ylim=(-0.03, 1.07))


_STYLES = {
    "roc": _roc,
    "calibration": _calibration,
    "decision": _decision,
    "survival": _survival,
    "scatter": _scatter,
    "boxes": _boxes,
    "forest": draw_forest,
}
