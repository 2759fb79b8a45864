"""The panels, put together as one figure for `plot()`, or apart for a page that reflows."""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D

from polars_tsp._core.checks import one_of
from polars_tsp.report.downloads import Download, FigureFormat
from polars_tsp.report.figures.canvas import INK, blank, house_style
from polars_tsp.report.figures.chance import (
    MOST_ROWS,
    Score,
    chance_height,
    draw_feature_scores,
    draw_screen_scores,
)
from polars_tsp.report.figures.forest import forest_height
from polars_tsp.report.figures.marks import Mark, class_marks
from polars_tsp.report.figures.outcome import draw_effects, draw_outcome, draw_strata, shown_strata
from polars_tsp.report.figures.rows import ROW_INCHES
from polars_tsp.report.figures.samples_map import MOST_COLUMNS, MOST_MAPPED, draw_map, map_height
from polars_tsp.report.figures.scatter import draw_pair
from polars_tsp.report.finding import caution, finding, headline, relief_finding
from polars_tsp.report.text import printable, shorten
from polars_tsp.results import (
    MOST_DRAWN,
    PermuteRecord,
    ScreenRecord,
)

_WIDE = 9.3
_PANEL_HIGH = 3.55
_LINE_HIGH = 0.2
_LEGEND_ACROSS = 4


DrawPair = Callable[[Axes, ScreenRecord, int, list[Mark]], None]


class PairPanel(NamedTuple):
    draw: DrawPair
    inches_high: float
    across: int = 3
    has_marks: bool = True


@dataclass(frozen=True)
class Pictures:
    """The report's figures, each as its files."""

    marks: list[Mark]
    panels: dict[str, list[list[Download]]]
    """Each kind of figure that is drawn for the best pairs → one a pair."""
    map: list[Download]
    scores: dict[str, list[Download]]
    n_mapped: int
    n_scored: int
    blended: bool


def report_pictures(result: ScreenRecord) -> Pictures:
    marks, listed = class_marks(result), result.summary.height

    def picture(
        stem: str, size: tuple[float, float], draw: Callable[[Figure], None]
    ) -> list[Download]:
        draw(figure := blank(*size))
        return Download.of_figure(stem, figure)

    def of_pair(name: str, panel: PairPanel, row: int) -> list[Download]:
        size = _WIDE / panel.across, panel.inches_high
        return picture(
            f"{name}-{row + 1}", size, lambda f: panel.draw(f.subplots(), result, row, marks)
        )

    def of_score(score: Score) -> list[Download]:
        draw = partial(draw_screen_scores, result=result, score=score)
        return picture(f"permutations-{score}", (_WIDE / 2, chance_height(listed)), draw)

    with house_style():
        return Pictures(
            marks,
            {
                name: [of_pair(name, panel, row) for row in range(_n_drawn(result))]
                for name, panel in _pair_panels(result).items()
                if name != "strata"  # The forest plots say the same, with intervals.
            },
            picture("map", (_WIDE, map_height(result, marks)), partial(_draw_map, result, marks)),
            {score: of_score(score) for score in _scores(result)},
            min(listed, MOST_MAPPED),
            min(listed, MOST_ROWS),
            len(result.groups) > MOST_COLUMNS,
        )


def screen_exports(result: ScreenRecord, figure_format: FigureFormat) -> dict[str, bytes]:
    """Each panel that the result has, by its path in a folder of results."""
    files = []
    with house_style(own_fonts=True):
        for name in [] if result.summary.is_empty() else _panels(result):
            files += Download.of_figure(f"screen_{name}", plot_screen(result, name))
    return {f"figures/{file.name}": file.content for file in files if file.suffix == figure_format}


def _panels(result: ScreenRecord) -> dict[str, tuple[Callable[[FigureBase], None], float]]:
    """How each is drawn, and how high."""
    marks = class_marks(result)
    legend = _LINE_HIGH * (1.5 + math.ceil(len(marks) / _LEGEND_ACROSS))
    panels: dict[str, tuple[Callable[[FigureBase], None], float]] = {
        name: (
            partial(_draw_pairs, result, marks, each),
            legend * each.has_marks + each.inches_high * math.ceil(_n_drawn(result) / each.across),
        )
        for name, each in _pair_panels(result).items()
    }
    panels["map"] = partial(_draw_map, result, marks), map_height(result, marks)
    panels["permutations"] = partial(_draw_scores, result), chance_height(result.summary.height)
    return panels


def plot_screen(result: ScreenRecord, panel: str | None) -> Figure:
    panels = _panels(result)
    chosen = list(panels.values()) if panel is None else [panels[one_of("panel", panel, panels)]]
    with house_style(own_fonts=True):
        if result.summary.is_empty():
            return titled(_WIDE, 0.3, printable(finding(result)))
        heights = [height for _, height in chosen]
        figure = titled(_WIDE, sum(heights), f"{headline(result)}. {caution(result)}")
        parts = figure.subfigures(len(chosen), height_ratios=heights, squeeze=False)
        for (draw, _), part in zip(chosen, parts.flat, strict=True):
            draw(part)
    return figure


def plot_permuted(result: PermuteRecord) -> Figure:
    n_features = result.summary.height
    cut = f" The best {MOST_ROWS} are drawn." if n_features > MOST_ROWS else ""
    with house_style(own_fonts=True):
        high = 1.2 + 1.3 * ROW_INCHES * min(n_features, MOST_ROWS)
        figure = titled(7.5, high, relief_finding(result) + cut)
        draw_feature_scores(figure.subplots(), result)
        figure.legend(loc="outside lower center", ncols=2)
    return figure


def titled(wide: float, high: float, title: str) -> Figure:
    lines = textwrap.wrap(title, int(12 * wide))
    figure = blank(wide, high + _LINE_HIGH * (len(lines) + 1))
    figure.suptitle("\n".join(lines) + "\n", x=0.01, ha="left", size=10)
    return figure


def _pair_panels(result: ScreenRecord) -> dict[str, PairPanel]:
    """What the design lets us draw of one pair, and how high."""
    panels: dict[str, PairPanel] = {}
    if result.sides:
        panels["outcome"] = PairPanel(draw_outcome, _PANEL_HIGH - 0.3, has_marks=False)
    if strata := shown_strata(result):
        panels["strata"] = PairPanel(draw_strata, 1.0 + 1.5 * ROW_INCHES * len(strata))
    if result.forests:
        high = forest_height(result.forests[0]) + 0.2
        panels["forest"] = PairPanel(draw_effects, high, across=2, has_marks=False)
    return panels | {"pairs": PairPanel(draw_pair, _PANEL_HIGH)}


def _scores(result: ScreenRecord) -> list[Score]:
    return ["mi"] if result.no_relief else ["mi", "relief"]


def _n_drawn(result: ScreenRecord) -> int:
    return min(result.summary.height, MOST_DRAWN)


def _draw_pairs(
    result: ScreenRecord, marks: list[Mark], panel: PairPanel, figure: FigureBase
) -> None:
    grid = figure.add_gridspec(math.ceil(_n_drawn(result) / panel.across), panel.across)
    for row in range(_n_drawn(result)):
        panel.draw(figure.add_subplot(grid[row]), result, row, marks)
    if not panel.has_marks:
        return
    figure.legend(
        [
            Line2D([], [], ls="", marker=mark.shape, mfc=mark.fill, mec=INK, mew=0.5)
            for mark in marks
        ],
        # Before 3.10, matplotlib drops a label that starts with an underscore.
        [f" {mark.caption}" for mark in marks],
        title=shorten(result.options["target"], 60),
        loc="outside lower center",
        ncols=_LEGEND_ACROSS,
    )


def _draw_map(result: ScreenRecord, marks: list[Mark], figure: FigureBase) -> None:
    draw_map(figure.subplots(), result, marks)


def _draw_scores(result: ScreenRecord, figure: FigureBase) -> None:
    parts = figure.subfigures(1, len(scores := _scores(result)), squeeze=False)
    for score, part in zip(scores, parts.flat, strict=True):
        draw_screen_scores(part, result, score)
