"""Results as a terminal and a notebook show them. Only names can be other than ASCII."""

import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from polars_tsp.report.finding import finding, further_notes, relief_finding
from polars_tsp.report.page import fill
from polars_tsp.report.tables import NAME_COLUMNS, Grid, feature_table, pair_table, shares_in_words
from polars_tsp.report.text import head, printable, shorten, width
from polars_tsp.stats.permutations import ALPHA

if TYPE_CHECKING:
    from polars_tsp.relief import PermuteResult
    from polars_tsp.screening import ScreenResult

_LINE = 100
_MOST_ROWS = 20
_MOST_FOLDS = 3
_GAP = "  "
_WIDEST_HEADING, _NARROWEST_NAME = 14, 6


def screen_text(result: "ScreenResult") -> str:
    table = pair_table(result, _MOST_ROWS, brief=True)
    return _as_text(finding(result), table, _screen_notes(table, result))


def screen_html(result: "ScreenResult") -> str:
    table = pair_table(result, _MOST_ROWS)
    return _as_html(finding(result), table, _screen_notes(table, result))


def _screen_notes(table: Grid, result: "ScreenResult") -> list[str]:
    shares = f"Percentages are of samples with {shares_in_words(result, _MOST_ROWS)}. "
    return [shares * bool(table.rows) + _footer(table, result), *further_notes(result)]


def permuted_text(result: "PermuteResult") -> str:
    table = feature_table(result, _MOST_ROWS)
    return _as_text(relief_finding(result), table, [_permuted_footer(table, result)])


def permuted_html(result: "PermuteResult") -> str:
    table = feature_table(result, _MOST_ROWS)
    return _as_html(relief_finding(result), table, [_permuted_footer(table, result)])


def _permuted_footer(table: Grid, result: "PermuteResult") -> str:
    return _footer(table, result, f"{result.options['estimator']}, ")


def _footer(table: Grid, result: "ScreenResult | PermuteResult", method: str = "") -> str:
    key = f"* {table.decider} <= {ALPHA}. " if any(table.marked) else ""
    more = f"{table.n_hidden:,} more in .summary. " if table.n_hidden else ""
    return key + more + method + "{nperm:,} permutations, seed {seed}.".format_map(result.options)


def _as_html(opening: str, table: Grid, notes: list[str]) -> str:
    return fill("notebook.html", opening=opening, table=table, notes=notes)


def _as_text(opening: str, table: Grid, notes: list[str]) -> str:
    closing = "\n".join(textwrap.fill(printable(note), _LINE) for note in notes)
    parts = [
        textwrap.fill(printable(opening), _LINE),
        *([_grid(table)] if table.rows else []),
        closing,
    ]
    return "\n\n".join(parts)


def _grid(table: Grid) -> str:
    widths = _widths(table)
    lines = []
    for cells, marked in zip([table.columns, *table.rows], [False, *table.marked], strict=True):
        for line, parts in enumerate(zip_longest(*map(_fold, cells, widths), fillvalue="")):
            padded = map(_pad, parts, widths, table.columns)
            lines.append((("* " if marked and line == 0 else "  ") + _GAP.join(padded)).rstrip())
    return "\n".join(lines)


def _widths(table: Grid) -> list[int]:
    """What each column needs, less what the widest names must give up to fit the line."""
    headings = (shorten(heading, _WIDEST_HEADING) for heading in table.columns)
    columns = zip(headings, *table.rows, strict=True)
    widths = [min(_LINE, max(width(printable(cell)) for cell in column)) for column in columns]
    names = [at for at, column in enumerate(table.columns) if column in NAME_COLUMNS]
    for _ in range(sum(widths) + len(_GAP) * len(widths) - _LINE):
        widest = max(reversed(names), key=widths.__getitem__)
        widths[widest] -= widths[widest] > _NARROWEST_NAME
    return widths


def _fold(cell: str, room: int) -> Iterator[str]:
    """A long name goes on over the next lines. Only what those cannot hold is cut."""
    rest = shorten(cell, _MOST_FOLDS * room, "...")
    while rest:
        yield (line := head(rest, room))
        rest = rest[len(line) :]


def _pad(text: str, room: int, column: str) -> str:
    spaces = " " * (room - width(text))
    return text + spaces if column in NAME_COLUMNS else spaces + text
