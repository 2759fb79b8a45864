"""One pair: a against b, by class."""

import math

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from numpy.typing import NDArray

from polars_tsp.report.figures.canvas import INK, MUTED
from polars_tsp.report.figures.marks import MOST_AS_VECTORS, Mark, class_label
from polars_tsp.report.figures.rows import title_pair
from polars_tsp.report.text import percent, shorten
from polars_tsp.results import (
    ScreenRecord,
)

_OFF_SCALE = 1e100  # Beyond this, matplotlib's own arithmetic overflows.
_HEAVY_TAIL = 20


def draw_pair(axes: Axes, result: ScreenRecord, row: int, marks: list[Mark]) -> None:
    pair = result.summary.row(row, named=True)
    values = np.array([result.values[pair[end]].cast(pl.Float64).to_numpy() for end in "ba"])
    complete = ~np.isnan(values).any(axis=0)
    on_scale = np.abs(values) < _OFF_SCALE
    limits = _scale_alike(axes, values[on_scale & complete])
    _draw_samples(axes, np.clip(values, *limits), marks)
    _draw_diagonal(axes)
    axes.set_xlabel(f"b: {shorten(pair['b'], 28)}")
    axes.set_ylabel(f"a: {shorten(pair['a'], 28)}")
    title_pair(axes, result, row, _shares(result, row, marks))
    odd = {"missing": ~complete, "off scale, at the edge": complete & ~on_scale.all(axis=0)}
    if counts := "; ".join(f"{rows.sum():,} {kind}" for kind, rows in odd.items() if rows.any()):
        axes.annotate(
            counts, (0.5, 0), (0, -3), xycoords=axes.xaxis.label, textcoords="offset points",
            ha="center", va="top", size=7.5, color=MUTED,
        )  # fmt: skip


def _draw_samples(axes: Axes, points: NDArray[np.float64], marks: list[Mark]) -> None:
    n_samples = points.shape[1]
    size = float(np.clip(50 / math.sqrt(n_samples), 2.4, 5.5))
    for mark in sorted(marks, key=lambda mark: -len(mark.rows)):
        axes.plot(
            *points[:, mark.rows],
            linestyle="none",
            marker=mark.shape,
            markersize=size,
            markerfacecolor=mark.fill,
            markeredgecolor=INK,
            markeredgewidth=size / 11,
            alpha=0.85,
            clip_on=False,
            in_layout=False,
            rasterized=n_samples > MOST_AS_VECTORS,
        )


def _draw_diagonal(axes: Axes) -> None:
    axes.fill([0, 0, 1], [0, 1, 1], transform=axes.transAxes, color="#eef2f6", zorder=0)
    axes.plot([0, 1], [0, 1], transform=axes.transAxes, color=MUTED, linewidth=0.8, zorder=1)


def _scale_alike(axes: Axes, values: NDArray[np.float64]) -> tuple[float, float]:
    """One scale on both axes, which keeps a = b on the diagonal. Returns its limits."""
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    sizes = np.abs(values[values != 0])
    if sizes.size and sizes.max() > _HEAVY_TAIL * np.quantile(sizes, 0.25) and low >= 0:
        unit = 10.0 ** math.floor(math.log10(max(sizes.min(), high / 1e6)))
        axes.set_xscale("asinh", linear_width=unit)
        axes.set_yscale("asinh", linear_width=unit)
        powers = unit * 10.0 ** np.arange(math.ceil(math.log10(high / unit)) + 1)
        ticks = [0, *powers[:: 1 + len(powers) // 6]]
        low, high = unit * np.sinh(_padded(*np.arcsinh(np.array([low, high]) / unit)))
    else:
        low, high = _padded(low, high)
        ticks = list(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(FixedLocator(ticks))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(_tick_label))
    axes.set(xlim=(low, high), ylim=(low, high))
    return low, high


def _padded(low: float, high: float) -> tuple[float, float]:
    margin = max(0.06 * (high - low), 1e-6 * abs(high)) or 1.0
    return low - margin, high + margin


def _tick_label(value: float, _position: int) -> str:
    return (f"{value:,.7g}" if abs(value) < 1e5 else f"{value:.4g}").replace("-", "−")


def _shares(result: ScreenRecord, row: int, marks: list[Mark]) -> str:
    """How often the rule holds, in the class where it most does and where it least does."""
    shares = [(result.share(row, mark.rows), mark.name) for mark in marks]
    known = sorted((each for each in shares if not math.isnan(each[0])), key=lambda each: -each[0])
    ends = (f"{percent(share)} of “{class_label(name, marks)}”" for share, name in known)
    most, *others = ends
    return "\nand in ".join([f"a ≥ b in {most}", *others[-1:]])
