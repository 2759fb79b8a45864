"""A result's main table as cells of text, for the page, a notebook and a terminal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from polars_tsp._permutations import ALPHA
from polars_tsp.report.text import p_value

if TYPE_CHECKING:
    from polars_tsp.relief import PermuteResult
    from polars_tsp.screening import ScreenResult

NAME_COLUMNS = ("a", "b", "favours", "feature")

_DECIMALS = {"margin": 1, "standardized": 1, "observed": 4, "null_mean": 4, "null_sd": 4}


@dataclass(frozen=True)
class Grid:
    columns: list[str]
    rows: list[list[str]]
    marked: list[bool]
    """Whether each row's `decider` is at most ALPHA."""
    decider: str
    n_hidden: int
    """Rows of the summary that are not here."""


def by_p_value(summary: pl.DataFrame, score: str) -> pl.DataFrame:
    return summary.sort(
        "p_value", score, descending=[False, True], nulls_last=True, maintain_order=True
    )


def pair_table(result: "ScreenResult", most: int, *, without: tuple[str, ...] = ()) -> Grid:
    ranked = result.summary.drop("pair", *without).with_row_index("#", 1)
    return _table(ranked, "mi_p_adjusted", most)


def feature_table(result: "PermuteResult", most: int) -> Grid:
    return _table(by_p_value(result.summary, "observed"), "p_adjusted", most)


def _table(frame: pl.DataFrame, decider: str, most: int) -> Grid:
    shown = frame.head(most)
    rows = [[_cell(*item) for item in row.items()] for row in shown.iter_rows(named=True)]
    marked = (shown[decider] <= ALPHA).to_list()
    return Grid(shown.columns, rows, marked, decider, frame.height - shown.height)


def _cell(column: str, value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    if column.endswith(("p_value", "p_adjusted")):
        return p_value(value)
    return f"{value:z.{_DECIMALS.get(column, 3)}f}" if abs(value) < 1e6 else f"{value:.2e}"
