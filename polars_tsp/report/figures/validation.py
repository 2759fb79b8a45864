"""How well a signature predicted."""

from matplotlib.figure import Figure

from polars_tsp._core.checks import one_of
from polars_tsp._core.errors import InputError
from polars_tsp.report.figures.canvas import as_data_url, blank, house_style
from polars_tsp.report.figures.charts import draw_chart
from polars_tsp.report.figures.compose import titled
from polars_tsp.report.figures.forest import forest_height
from polars_tsp.report.finding import validation_finding
from polars_tsp.results import Chart, ValidationRecord

_WIDE, _HIGH = 4.4, 3.9


def validation_pictures(record: ValidationRecord) -> dict[str, str]:
    """Title → data URL."""
    with house_style():
        return {chart.title: as_data_url(_figure(chart)) for chart in record.charts}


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
