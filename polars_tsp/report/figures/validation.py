"""How well a signature predicted."""

from matplotlib.figure import Figure

from polars_tsp.report.figures.canvas import as_data_url, blank, house_style
from polars_tsp.report.figures.charts import draw_chart
from polars_tsp.report.figures.compose import titled
from polars_tsp.report.finding import validation_finding
from polars_tsp.results import ValidationRecord

_WIDE, _HIGH = 4.4, 3.9


def validation_pictures(record: ValidationRecord) -> dict[str, str]:
    """Title → data URL."""
    pictures = {}
    with house_style():
        for chart in record.charts:
            draw_chart((figure := blank(_WIDE, _HIGH)).add_subplot(title=chart.title), chart)
            pictures[chart.title] = as_data_url(figure)
    return pictures


def plot_validation(record: ValidationRecord) -> Figure:
    with house_style():
        figure = titled(_WIDE * len(record.charts), _HIGH, validation_finding(record))
        for at, chart in enumerate(record.charts, start=1):
            draw_chart(figure.add_subplot(1, len(record.charts), at, title=chart.title), chart)
    return figure
