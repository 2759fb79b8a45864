"""Results as a terminal and a notebook show them. Only names can be other than ASCII."""

import textwrap

from polars_tsp.report.finding import (
    finding,
    further_notes,
    markers_found,
    pairs_adding,
    relief_finding,
)
from polars_tsp.report.tables import NAME_COLUMNS, Grid, feature_table, pair_table, shares_in_words
from polars_tsp.report.templating import fill
from polars_tsp.report.text import printable, shorten, width
from polars_tsp.results import (
    ALPHA,
    PermuteRecord,
    ScreenRecord,
)

_LINE = 100
_MOST_ROWS = 20
_WIDEST_HEADING, _WIDEST_CLASS, _WIDEST_NAME = 14, 40, 72


def screen_text(result: ScreenRecord) -> str:
    table = pair_table(result, _MOST_ROWS, brief=True)
    return _as_text(finding(result), table, _screen_notes(table, result))


def screen_html(result: ScreenRecord) -> str:
    table = pair_table(result, _MOST_ROWS)
    return _as_html(finding(result), table, _screen_notes(table, result))


def _screen_notes(table: Grid, result: ScreenRecord) -> list[str]:
    lines = []
    if result.n_significant or result.markers.height:
        lines.append(f"{markers_found(result)} {pairs_adding(result)}")
    if table.rows:
        lines.append(f"Percentages are of samples with {shares_in_words(result, _MOST_ROWS)}.")
    if table.rows and result.wording.positive is not None:
        lines[-1] += (
            f" Odds ratios are of {shorten(result.wording.positive, _WIDEST_CLASS, '...')}."
        )
    return [*lines, _footer(table, result), *further_notes(result)]


def permuted_text(result: PermuteRecord) -> str:
    table = feature_table(result, _MOST_ROWS)
    return _as_text(relief_finding(result), table, [_permuted_footer(table, result)])


def permuted_html(result: PermuteRecord) -> str:
    table = feature_table(result, _MOST_ROWS)
    return _as_html(relief_finding(result), table, [_permuted_footer(table, result)])


def _permuted_footer(table: Grid, result: PermuteRecord) -> str:
    return _footer(table, result, f"{result.options['estimator']}, ")


def _footer(table: Grid, result: ScreenRecord | PermuteRecord, method: str = "") -> str:
    key = f"* {table.decider} <= {ALPHA}. " if any(table.marked) else ""
    more = f"{table.n_hidden:,} more in .summary. " if table.n_hidden else ""
    used = f"{result.options['nperm']:,} permutations"
    if isinstance(result, ScreenRecord) and result.method.exhaustive:
        used = f"All {result.n_permutations + 1:,} arrangements"
    return f"{key}{more}{method}{used}, seed {result.options['seed']}."


def _as_html(opening: str, table: Grid, notes: list[str]) -> str:
    return fill("notebook.html", opening=opening, table=table, notes=notes)


def _as_text(opening: str, table: Grid, notes: list[str]) -> str:
    closing = "\n".join(map(_wrapped, notes))
    parts = [
        _wrapped(opening),
        *([_grid(table)] if table.rows else []),
        closing,
    ]
    return "\n\n".join(parts)


def _wrapped(text: str) -> str:
    """Letters that take two cells of a terminal make the lines shorter."""
    text = printable(text)
    return textwrap.fill(text, _LINE if width(text) <= len(text) else _LINE // 2)


def _grid(table: Grid) -> str:
    """A long name goes on over the next lines. Only what those cannot hold is cut."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table.grid(Column(width=1), padding=(0, 2, 0, 0))
    for column, *cells in zip(table.columns, *table.rows, strict=True):
        if column in NAME_COLUMNS:
            grid.add_column(overflow="fold")
        else:  # A heading can hold a class's name, and a number must stay whole.
            needed = max(min(width(column), _WIDEST_HEADING), *map(len, cells))
            grid.add_column(justify="right", overflow="fold", width=needed)
    for row, marked in zip([table.columns, *table.rows], [False, *table.marked], strict=True):
        grid.add_row("*" * marked, *(Text(shorten(cell, _WIDEST_NAME, "...")) for cell in row))
    lines = Console(width=_LINE + 1).render_lines(grid)
    texts = ("".join(part.text for part in line).rstrip() for line in lines)
    return "\n".join(text[:1] + text[2:] for text in texts)  # A mark stands close to its row.
