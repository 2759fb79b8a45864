"""How well a signature predicted."""

from functools import lru_cache

import polars as pl
from matplotlib.figure import Figure

from polars_tsp._core.checks import one_of
from polars_tsp._core.errors import InputError
from polars_tsp.report.downloads import Download
from polars_tsp.report.figures.canvas import ACCENT, blank, house_style
from polars_tsp.report.figures.charts import draw_chart
from polars_tsp.report.figures.compose import titled
from polars_tsp.report.figures.forest import forest_height
from polars_tsp.report.verdict import metric_title, validation_finding
from polars_tsp.results import Chart, ValidationRecord

_WIDE, _HIGH = 4.4, 3.9


@lru_cache(maxsize=32)  # A run asks twice: for its report, and for its folder.
def chart_files(record: ValidationRecord, prefix: str) -> dict[str, list[Download]]:
    """Title → its files."""
    with house_style():
        return {
            c.title: Download.of_figure(f"{prefix}_{c.name}", _figure(c)) for c in record.charts
        }


def size_files(sizes: pl.DataFrame) -> list[Download]:
    """From a signature's `by_size`: its figure against its genes, ± a standard error."""
    with house_style():
        axes = (figure := blank(_WIDE, 0.7 * _HIGH)).add_subplot(title="Accuracy against size")
        axes.errorbar(
            sizes["n_genes"], sizes["value"], sizes["se"], fmt="o-", c=ACCENT, mfc="white", lw=1
        )
        axes.plot(*sizes.filter("chosen")["n_genes", "value"], "o", c=ACCENT, zorder=3)
        axes.set(xlabel="Genes", ylabel=metric_title(sizes["metric"][0]))
        return Download.of_figure("by_size", figure)


def plot_validation(record: ValidationRecord, name: str | None) -> Figure:
    """The chart of that name, or else the main ones side by side."""
    charts = {chart.name: chart for chart in record.charts}
    if not charts:
        raise InputError("No prediction was made, so there is nothing to draw.")
    with house_style():
        if name is not None:
            return _figure(charts[one_of("name", name, choices=tuple(charts))])
        main = [c for c in record.charts if c.time is None and c.style != "decision"]
        figure = titled(_WIDE * len(main), max(map(_height, main)), validation_finding(record))
        for at, chart in enumerate(main, start=1):
            draw_chart(figure.add_subplot(1, len(main), at, title=chart.title), chart)
    return figure


def _figure(chart: Chart) -> Figure:
    draw_chart((figure := blank(_WIDE, _height(chart))).add_subplot(title=chart.title), chart)
    return figure


def _height(chart: Chart) -> float:
    return forest_height(chart) if chart.style == "forest" else _HIGH
