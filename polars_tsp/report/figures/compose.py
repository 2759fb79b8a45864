"""The panels, put together as one figure for `plot()`, or apart for a page that reflows."""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D

from polars_tsp._checks import one_of
from polars_tsp.report.figures.canvas import INK, as_data_url, blank, house_style
from polars_tsp.report.figures.chance import (
    MOST_ROWS,
    Score,
    chance_height,
    draw_feature_scores,
    draw_screen_scores,
)
from polars_tsp.report.figures.marks import Mark, class_marks
from polars_tsp.report.figures.rows import ROW_INCHES
from polars_tsp.report.figures.samples_map import MOST_COLUMNS, MOST_MAPPED, draw_map, map_height
from polars_tsp.report.figures.scatter import draw_pair
from polars_tsp.report.finding import caution, finding, headline, relief_finding
from polars_tsp.report.text import shorten

if TYPE_CHECKING:
    from polars_tsp.relief import PermuteResult
    from polars_tsp.screening import ScreenResult

_WIDE = 9.3
_ACROSS, _MOST_SCATTERED = 3, 6
_SCATTER_HIGH = 3.55
_LINE_HIGH = 0.2
_LEGEND_ACROSS = 4


@dataclass(frozen=True)
class Pictures:
    """The report's figures, as data URLs."""

    marks: list[Mark]
    pairs: list[str]
    map: str
    scores: list[str]
    n_mapped: int
    n_scored: int
    blended: bool


def report_pictures(result: "ScreenResult") -> Pictures:
    marks, listed = class_marks(result), result.summary.height
    with house_style():
        pairs = [blank(_WIDE / _ACROSS, _SCATTER_HIGH) for _ in range(_n_scattered(result))]
        for row, figure in enumerate(pairs):
            draw_pair(figure.subplots(), result, row, marks)
        samples = blank(_WIDE, map_height(result, marks))
        _draw_map(samples, result, marks)
        scores = {score: blank(_WIDE / 2, chance_height(listed)) for score in get_args(Score)}
        for score, figure in scores.items():
            draw_screen_scores(figure, result, score)
        return Pictures(
            marks,
            [as_data_url(figure) for figure in pairs],
            as_data_url(samples),
            [as_data_url(figure) for figure in scores.values()],
            min(listed, MOST_MAPPED),
            min(listed, MOST_ROWS),
            len(result.groups) > MOST_COLUMNS,
        )


def plot_screen(result: "ScreenResult", panel: str | None) -> Figure:
    marks = class_marks(result)
    panels: dict[str, tuple[Callable[[FigureBase, ScreenResult, list[Mark]], None], float]] = {
        "pairs": (_draw_pairs, _pairs_height(result, marks)),
        "map": (_draw_map, map_height(result, marks)),
        "permutations": (_draw_scores, chance_height(result.summary.height)),
    }
    chosen = list(panels.values()) if panel is None else [panels[one_of("panel", panel, panels)]]
    with house_style(own_fonts=True):
        if result.summary.is_empty():
            return _titled(_WIDE, 0.3, finding(result))
        heights = [height for _, height in chosen]
        figure = _titled(_WIDE, sum(heights), f"{headline(result)}. {caution(result)}")
        parts = figure.subfigures(len(chosen), height_ratios=heights, squeeze=False)
        for (draw, _), part in zip(chosen, parts.flat, strict=True):
            draw(part, result, marks)
    return figure


def plot_permuted(result: "PermuteResult") -> Figure:
    n_features = result.summary.height
    cut = f" The best {MOST_ROWS} are drawn." if n_features > MOST_ROWS else ""
    with house_style(own_fonts=True):
        high = 1.2 + 1.3 * ROW_INCHES * min(n_features, MOST_ROWS)
        figure = _titled(7.5, high, relief_finding(result) + cut)
        draw_feature_scores(figure.subplots(), result)
        figure.legend(loc="outside lower center", ncols=2)
    return figure


def _titled(wide: float, high: float, title: str) -> Figure:
    lines = textwrap.wrap(title, int(12 * wide))
    figure = blank(wide, high + _LINE_HIGH * (len(lines) + 1))
    figure.suptitle("\n".join(lines) + "\n", x=0.01, ha="left", size=10)
    return figure


def _n_scattered(result: "ScreenResult") -> int:
    return min(result.summary.height, _MOST_SCATTERED)


def _pairs_height(result: "ScreenResult", marks: list[Mark]) -> float:
    legend = _LINE_HIGH * (1.5 + math.ceil(len(marks) / _LEGEND_ACROSS))
    return legend + _SCATTER_HIGH * math.ceil(_n_scattered(result) / _ACROSS)


def _draw_pairs(figure: FigureBase, result: "ScreenResult", marks: list[Mark]) -> None:
    grid = figure.add_gridspec(math.ceil(_n_scattered(result) / _ACROSS), _ACROSS)
    for row in range(_n_scattered(result)):
        draw_pair(figure.add_subplot(grid[row]), result, row, marks)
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


def _draw_map(figure: FigureBase, result: "ScreenResult", marks: list[Mark]) -> None:
    draw_map(figure.subplots(), result, marks)


def _draw_scores(figure: FigureBase, result: "ScreenResult", _marks: list[Mark]) -> None:
    for score, part in zip(
        get_args(Score), figure.subfigures(1, 2, squeeze=False).flat, strict=True
    ):
        draw_screen_scores(part, result, score)
