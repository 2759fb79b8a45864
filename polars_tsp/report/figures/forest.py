"""The forest plot: an estimate for each stratum, and a diamond for their summary."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from polars_tsp.report.figures.canvas import ACCENT, INK, MUTED
from polars_tsp.report.text import number, shorten
from polars_tsp.results import Chart


def forest_height(chart: Chart) -> float:
    """In inches."""
    return 1.0 + 0.24 * len(chart.curves)


def draw_forest(axes: Axes, chart: Chart) -> None:
    largest = max(row.counts.sum() for row in chart.curves)
    names, figures = [], []
    for line, row in enumerate(chart.curves):
        value, low, high = row.x
        if row.counts.size:
            axes.plot([low, high], [line] * 2, c=ACCENT, lw=1)
            axes.plot(value, line, "s", c=ACCENT, ms=2.5 + 4.5 * (row.counts[0] / largest) ** 0.5)
        else:
            axes.fill([low, value, high, value], line + np.array([0, 0.3, 0, -0.3]), c=INK, lw=0)
        names.append(f"{shorten(row.label, 18)} ({row.remark or f'{row.counts[0]:,.0f}'})")
        value, low, high = map(_figure, row.x)
        figures.append("unknown" if np.isnan(row.x[0]) else f"{value} ({low} to {high})")
    axes.axvline(chart.reference, c=MUTED, lw=0.8, ls=":", zorder=0)
    if chart.logarithmic:
        axes.set_xscale("log")
        steps = (1, 2, 5) if np.ptp(np.log10(axes.get_xlim())) < 1.7 else (1,)
        axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=5))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set(xlabel=shorten(chart.subject, 50), ylim=(len(names) - 0.4, -0.6))
    for side, labels in ((axes, names), (axes.secondary_yaxis("right"), figures)):
        side.set_yticks(range(len(labels)), labels)
        side.tick_params(axis="y", length=0, labelcolor=INK)
        side.spines[["left", "right"]].set_visible(False)


def _figure(value: float) -> str:
    """Two decimals, unless they would hide a small effect or clutter a large one."""
    return number(value) if 0 < abs(value) < 0.1 or abs(value) >= 100 else f"{value:z.2f}"
