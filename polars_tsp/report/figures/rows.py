"""How the figures name pairs and features."""

from collections.abc import Sequence

import polars as pl
from matplotlib.axes import Axes

from polars_tsp.report.figures.canvas import INK, MUTED
from polars_tsp.report.finding import verdict
from polars_tsp.report.text import shorten
from polars_tsp.results import (
    ScreenRecord,
)

ROW_INCHES = 0.17


def numbered(result: ScreenRecord) -> pl.DataFrame:
    return result.summary.with_row_index("rank", 1)


def title_pair(axes: Axes, result: ScreenRecord, row: int, remark: str) -> None:
    judged = verdict(result.summary["holds_up"][row], result)
    axes.set_title(f"Pair {row + 1}: {judged}", pad=16 + 10 * remark.count("\n"))
    axes.annotate(
        remark, (0, 1), (0, 4), xycoords="axes fraction", textcoords="offset points",
        va="bottom", size=7.5, color=MUTED,
    )  # fmt: skip


def label_pairs(axes: Axes, pairs: pl.DataFrame, *, letters: int) -> None:
    names = [
        f"{shorten(a, letters)} ≥ {shorten(b, letters)}  ({rank})"
        for rank, a, b in pairs.select("rank", "a", "b").rows()
    ]
    label_rows(axes, names, pairs["holds_up"].to_list())


def label_rows(axes: Axes, names: Sequence[str], strong: Sequence[bool]) -> None:
    """Row 0 at the top. Plain texts draw several times faster than ticks."""
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))
    for row, (name, stands_out) in enumerate(zip(names, strong, strict=True)):
        axes.annotate(
            name, (0, row), (-4, 0), xycoords=("axes fraction", "data"), textcoords="offset points",
            ha="right", va="center", size=7.5, color=INK if stands_out else MUTED,
            style="normal" if stands_out else "italic",
        )  # fmt: skip
