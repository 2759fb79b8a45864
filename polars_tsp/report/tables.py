"""A result's tables as cells of text, for the page, a notebook and a terminal."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from polars_tsp.report.text import number, p_value, percent
from polars_tsp.results import (
    ALPHA,
    PermuteRecord,
    ScreenRecord,
)

NAME_COLUMNS = ("a", "b", "favours", "marks", "feature", "gene", "direction", "partner")

_TIES_WORTH_SHOWING = 0.1
_DECIMALS = {"standardized": 1, "observed": 4, "null_mean": 4, "null_sd": 4}


@dataclass(frozen=True)
class Grid:
    columns: list[str]
    rows: list[list[str]]
    marked: list[bool]
    """Whether each row's `decider` is at most ALPHA."""
    decider: str | None
    n_hidden: int
    """Rows of the table that are not here."""


def by_p_value(summary: pl.DataFrame, score: str) -> pl.DataFrame:
    return summary.sort(
        "p_value", score, descending=[False, True], nulls_last=True, maintain_order=True
    )


def shares_in_words(result: ScreenRecord, most: int) -> str:
    """What the percentages of `pair_table` are."""
    return "a > b / a < b; the rest are tied" if _has_ties(result, most) else "a > b"


def pair_table(result: ScreenRecord, most: int, *, brief: bool = False) -> Grid:
    """With one p-value."""
    shown, classes = result.summary.head(most), result.groups.unique().sort()
    tied = _has_ties(result, most)

    def shares(heading: str, samples: Iterable[pl.Series]) -> pl.Series:
        cells = (
            _sides(result, *each, tied) for each in zip(range(shown.height), samples, strict=False)
        )
        return pl.Series(heading, cells, pl.String)

    if result.sides:
        described = [shares("of all", repeat(result.groups.is_not_null()))]
    elif len(classes) == 2:
        described = [shown["favours"]]
        described += [shares(f"in {name}", repeat(result.groups == name)) for name in classes]
    else:
        inside = [result.groups == name for name in shown["marks"]]
        described = [shown["marks"], shares("in it", inside)]
        described += [shares("in the rest", (~rows for rows in inside))]
    gaps = [shown["n_used"]] * bool((shown["n_used"] < len(result.groups)).any())
    effect = shown["effect"].alias(result.effect_kind)
    sizes = [effect] if brief else [*gaps, effect, shown["mi"]]
    columns = [shown["a"], shown["b"], *described, *sizes, shown["mi_p_adjusted"]]
    return _grid(
        pl.DataFrame(columns).with_row_index("#", 1), "mi_p_adjusted", result.summary.height
    )


def relief_table(result: ScreenRecord) -> Grid:
    pairs = result.summary.with_row_index("#", 1).drop_nulls("relief")
    scored = pairs.select("#", "a", "b", "relief", "standardized", "p_value", "p_adjusted")
    return _grid(scored, None, scored.height)


def gene_table(result: ScreenRecord, most: int) -> Grid:
    """The genes that are in pairs that hold up."""
    genes = result.genes.filter(pl.col("n_pairs") > 0).drop("mi")
    return _grid(genes.head(most), None, genes.height)


def feature_table(result: PermuteRecord, most: int) -> Grid:
    features = by_p_value(result.summary, "observed")
    return _grid(features.head(most), "p_adjusted", features.height)


def _has_ties(result: ScreenRecord, most: int) -> bool:
    """Where values often tie, a pair can differ by class in a < b alone."""
    *_, tied = (name for name in result.summary.columns if name.startswith("share_"))
    return bool((result.summary[tied].head(most) >= _TIES_WORTH_SHOWING).any())


def _sides(result: ScreenRecord, row: int, samples: pl.Series, both: bool) -> str | None:
    above, below = (result.share(row, samples.to_numpy(), side) for side in (np.greater, np.less))
    if np.isnan(above):
        return None
    return f"{percent(above)} / {percent(below)}" if both else percent(above)


def _grid(shown: pl.DataFrame, decider: str | None, n_rows: int) -> Grid:
    rows = [[_cell(*item) for item in row.items()] for row in shown.iter_rows(named=True)]
    marked = (shown[decider] <= ALPHA).to_list() if decider else [False] * len(rows)
    return Grid(shown.columns, rows, marked, decider, n_rows - shown.height)


def _cell(column: str, value: Any) -> str:
    if value is None or value != value:
        return "null"
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    if column.endswith(("p_value", "p_adjusted")):
        return p_value(value)
    if column.endswith(("ratio", "difference")):
        return number(value)
    return f"{value:z.{_DECIMALS.get(column, 3)}f}" if abs(value) < 1e6 else f"{value:.2e}"
