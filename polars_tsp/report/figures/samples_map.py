"""Samples by pairs: in which samples each rule holds."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from numpy.typing import NDArray

from polars_tsp.report.figures.canvas import ACCENT, MUTED
from polars_tsp.report.figures.marks import Mark
from polars_tsp.report.figures.rows import ROW_INCHES, label_pairs, numbered
from polars_tsp.report.text import width
from polars_tsp.results import (
    ScreenRecord,
)

MOST_MAPPED = 30
MOST_COLUMNS = 600

_CELLS = {"a < b": "#e9eef4", "a ≥ b": ACCENT, "missing": "#d9893b"}
_GAP, _NARROWEST = 0.012, 0.035
_LETTERS_ACROSS = 90


def map_height(result: ScreenRecord, marks: list[Mark]) -> float:
    slant = 0 if _names_fit(marks) else 0.9
    return 1.0 + slant + ROW_INCHES * min(result.summary.height, MOST_MAPPED)


def draw_map(axes: Axes, result: ScreenRecord, marks: list[Mark]) -> None:
    favoured = pl.col("favours").cast(result.groups.dtype, strict=False), "favours"
    pairs = numbered(result).head(MOST_MAPPED).sort(~pl.col("holds_up"), *favoured, "rank")
    flags = np.array([result.features[label].cast(pl.Int8).fill_null(2) for label in pairs["pair"]])
    colours = np.array([to_rgb(colour) for colour in _CELLS.values()])[flags]
    widths = _widths(marks)
    starts = np.cumsum(widths + _GAP) - widths - _GAP
    for mark, start, across in zip(marks, starts, widths, strict=True):
        block = colours[:, _in_order(result, mark.rows)]
        if len(result.groups) > MOST_COLUMNS:
            block = _averaged(block, int(across * MOST_COLUMNS))
        extent = (start, start + across, pairs.height - 0.5, -0.5)
        axes.imshow(block, extent=extent, aspect="auto", interpolation="none")
        _name_block(axes, mark, start + across / 2, level=_names_fit(marks))
    axes.hlines(np.arange(1, pairs.height) - 0.5, 0, 1, color="white", linewidth=1)
    axes.set(xlim=(0, 1), xticks=[], frame_on=False)
    label_pairs(axes, pairs, letters=20)
    shown = list(_CELLS)[: max(flags.max(), 1) + 1]
    axes.legend(
        handles=[Patch(fc=_CELLS[name], ec=MUTED, linewidth=0.4, label=name) for name in shown],
        loc="upper left", bbox_to_anchor=(0, 0), ncols=3, borderpad=0, handlelength=1.2,
    )  # fmt: skip


def _widths(marks: list[Mark]) -> NDArray[np.float64]:
    """Each class's share of the map, with room for the name of the smallest."""
    sizes = np.array([len(mark.rows) for mark in marks])
    shares = np.maximum(sizes / sizes.sum(), _NARROWEST)
    return np.asarray(shares / shares.sum() * (1 - _GAP * (len(marks) - 1)))


def _in_order(result: ScreenRecord, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Never sorted by the pairs themselves, which would make patterns out of noise."""
    return rows[np.argsort(result.order[rows], kind="stable")]


def _averaged(colours: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    """Neighbouring samples blended, where there are more than a page can show."""
    parts = np.array_split(colours, min(most, colours.shape[1]), axis=1)
    return np.stack([part.mean(axis=1) for part in parts], axis=1)


def _names_fit(marks: list[Mark]) -> bool:
    """Whether level names would stay clear of each other, and of the right edge."""
    spare = _widths(marks) + _GAP - [width(mark.caption) / _LETTERS_ACROSS for mark in marks]
    return bool(np.all(spare + np.append(spare[1:], 0.1) > 0))


def _name_block(axes: Axes, mark: Mark, centre: float, *, level: bool) -> None:
    axes.annotate(
        mark.caption, (centre, 1), (0, 3), xycoords="axes fraction", textcoords="offset points",
        ha="center" if level else "left", va="bottom", rotation=0 if level else 45,
        rotation_mode="anchor",
    )  # fmt: skip
