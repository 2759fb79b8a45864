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

NAME_COLUMNS = (
    "a",
    "b",
    "favours",
    "marks",
    "feature",
    "gene",
    "direction",
    "partner",
    "carried_by",
)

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
    return "a > b / a = b" if _has_ties(result, most) else "a > b"


def pair_table(result: ScreenRecord, most: int, *, brief: bool = False) -> Grid:
    """If `brief`, with one effect and one p-value."""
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
    columns = [shown["a"], shown["b"], *described, effect, shown["mi_p_adjusted"]]
    if not brief:
        columns[-2:-1] = *gaps, effect, _intervals(shown), shown["mi"]
        columns += [shown["fdr"], shown["pair_adds_p"]]
    return _grid(
        pl.DataFrame(columns).with_row_index("#", 1), "mi_p_adjusted", result.summary.height
    )


def relief_table(result: ScreenRecord) -> Grid:
    pairs = result.summary.with_row_index("#", 1).drop_nulls("relief")
    scored = pairs.select("#", "a", "b", "relief", "standardized", "p_value", "p_adjusted")
    return _grid(scored, None, scored.height)


def marker_table(result: ScreenRecord, most: int) -> Grid:
    markers = result.markers["gene", "direction", "own_score", "own_p_adjusted", "n_pairs"]
    return _grid(markers.head(most), None, markers.height)


def stratum_table(result: ScreenRecord, most: int) -> Grid:
    """How the strata agree on each pair."""
    shown = result.summary.head(most).with_row_index("#", 1)
    columns = shown.select(
        "#", "a", "b", pl.col("effect").alias(result.effect_kind), _intervals(shown),
        pl.Series("I²", ["" if x is None else percent(x) for x in shown["heterogeneity"]]),
        pl.col("carried_by").fill_null(""),
    )  # fmt: skip
    return _grid(columns, None, result.summary.height)


def feature_table(result: PermuteRecord, most: int) -> Grid:
    features = by_p_value(result.summary, "observed")
    return _grid(features.head(most), "p_adjusted", features.height)


def _intervals(pairs: pl.DataFrame) -> pl.Series:
    ends = pairs["effect_low", "effect_high"].rows()
    cells = (None if low is None else f"{number(low)} to {number(high)}" for low, high in ends)
    return pl.Series("95% interval", cells, pl.String)


def _has_ties(result: ScreenRecord, most: int) -> bool:
    """Whether ties are common in a class, or decide which one a pair favours."""
    shown, names = result.summary.head(most), result.groups.unique().to_list()
    above, tied = (
        shown[[kind + name for name in names]].to_numpy() for kind in ("share_", "tied_")
    )
    favoured = shown["favours"].to_numpy()[:, None] == np.array(names)
    rivals = (above >= (np.nan_to_num(above) * favoured).sum(axis=1, keepdims=True)) & ~favoured
    decide = favoured.any(axis=1) & rivals.any(axis=1) & (tied > 0).any(axis=1)
    return bool(decide.any() or (tied >= _TIES_WORTH_SHOWING).any())


def _sides(result: ScreenRecord, row: int, samples: pl.Series, both: bool) -> str | None:
    above, equal = (result.share(row, samples.to_numpy(), side) for side in (np.greater, np.equal))
    if np.isnan(above):
        return None
    return f"{percent(above)} / {percent(equal)}" if both else percent(above)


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
    if column.endswith(("p_value", "p_adjusted", "_p", "fdr")):
        return p_value(value)
    if column.endswith(("ratio", "difference")):
        return number(value)
    return f"{value:z.{_DECIMALS.get(column, 3)}f}" if abs(value) < 1e6 else f"{value:.2e}"
