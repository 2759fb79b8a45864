"""Rows and columns that are no data: blanks, comments, footers, totals and nameless columns."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.names import matching
from polars_tsp.data.vocabulary import NO_NAME
from polars_tsp.io.layout import Hints, Notes
from polars_tsp.io.parse.numbers import Notation, is_fraction, is_number, parse, proved_notation
from polars_tsp.io.parse.rows import Row
from polars_tsp.io.parse.table import ROW_NAMES, Table, as_text

_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
_CHECKED_TOTALS = 20


def without_blank_rows(table: Table, notes: Notes) -> Table:
    blank = _blank_from(table, 0, np.arange(table.height))
    if inner := np.count_nonzero(blank < table.height - len(blank) + np.arange(len(blank))):
        notes.add("blank", f"Skipped {counted(int(inner), 'empty row')} in {table.source}.")
    return _dropping(table, blank)


def without_nameless(table: Table, notes: Notes) -> Table:
    """The table with no nameless columns, but for row names at its start."""
    if not (nameless := matching(table.names, f"|{NO_NAME}")):
        return table
    named = sorted(set(range(len(table.names))).difference(nameless))
    filled = [p for p in nameless if (table.text(p) != "").any()]
    first = [filled.pop(0)] if filled and filled[0] < min(named, default=len(table.names)) else []
    if not named and not first:
        raise InputError(f"{table.source} has no named columns. Add a header.")
    if filled:
        positions = listing(position + 1 for position in filled)
        notes.warn(
            "nameless", f"Left out the columns of {table.source} that have no name: {positions}."
        )
    names = [ROW_NAMES] * len(first) + [table.names[p] for p in named]
    return replace(table.select([*first, *named]), names=names)


def without_remarks(table: Table, hints: Hints, notes: Notes) -> Table:
    """The table with no comment rows, no footer, and no last row or column that sums it up."""
    if table.columns[0].dtype == pl.String:
        first = table.columns[0].str
        marked = (first.starts_with("#") | first.starts_with("!")).arg_true().to_numpy()
        if (comments := _blank_from(table, 1, marked)).size:
            notes.add(
                "comments", f"Skipped {counted(len(comments), 'comment line')} in {table.source}."
            )
        table = _without_footer(_dropping(table, comments), hints, notes)
    end = len(table.names)
    while (
        table.height
        and end > 3
        and (_is_summary(name := table.names[end - 1]) or hints.names(name))
    ):
        if not hints.names(name):
            rows = [_numbers(table.row(row)) for row in range(min(table.height, _CHECKED_TOTALS))]
            if not _sums_up(np.array(rows)[:, 1:end]):
                break
            notes.warn("totals", f"Left out the column {name!r}, which sums up {table.source}.")
            table = table.select([p for p in range(len(table.names)) if p != end - 1])
        end -= 1
    return table


def is_remark(row: Row, name_above: str) -> bool:
    """Whether a row starts like a total, or like a sentence beside the name above it."""
    is_wordier = row.cells[0].strip().count(" ") > name_above.strip().count(" ")
    return _is_summary(row.cells[0]) or (is_wordier and not any(map(is_fraction, row.cells)))


def _without_footer(table: Table, hints: Hints, notes: Notes) -> Table:
    names, end, width = table.columns[0].fill_null(""), table.height, len(table.names)
    while end > 1 and (" " in names[end - 1] or _is_summary(names[end - 1])):
        row = Row(table.lines[end - 1], table.row(end - 1).to_list())
        if hints.names(row.cells[0]):
            return table.take(np.arange(end))
        has_numbers = any(map(is_number, row.cells))
        if not has_numbers and row.filled <= max(1, width // 2) and is_remark(row, names[0]):
            notes.add("footer", f"Skipped the footer of {table.source} on line {row.line}.")
        elif _is_summary(row.cells[0]) and _sums_up(_some_numbers(table, end)):
            notes.warn(
                "totals", f"Left out the row {row.cells[0]!r}, which sums up {table.source}."
            )
        else:
            break
        end -= 1
    if _is_summary(name := names[end - 1] if end else "") and not name.isupper():
        notes.warn(
            "kept_total",
            f"Kept the row {name!r} of {table.source}, as it is neither the sum nor the mean of "
            "the others.",
            f"If it is no data, remove it or name it in {ref('exclude')}.",
        )
    return table.take(np.arange(end))


def _is_summary(name: str) -> bool:
    return name.strip(": ").lower() in _SUMMARIES


def _some_numbers(table: Table, end: int) -> NDArray[np.float64]:
    """The last columns × the rows up to `end`, without the summaries before the last."""
    rows = [row for row in range(end - 1) if row < end - 6 or not _is_summary(table.row(row)[0])]
    some = table.select(range(1, len(table.names))[-_CHECKED_TOTALS:]).take([*rows, end - 1])
    return _numbers(pl.concat(map(as_text, some.columns))).reshape(-1, some.height)


def _numbers(text: pl.Series) -> NDArray[np.float64]:
    return parse(text, proved_notation(text) or Notation())[0]


def _sums_up(values: NDArray[np.float64]) -> bool:
    """Whether, in most rows, the last value is the sum or mean of the others, perhaps rounded."""
    values = values[np.isfinite(values[:, -1])] if values.size else values
    if values.shape[1] < 3 or not values.size:
        return False
    others, last = np.ma.masked_invalid(values[:, :-1]), values[:, -1]
    slack = 0.005 * np.abs(last) + np.where(last == np.floor(last), 0.5, 0.05)
    return any(
        np.mean(np.abs(summary.filled(np.inf) - last) <= slack) >= 0.75
        for summary in (others.sum(axis=1), others.mean(axis=1))
    )


def _blank_from(table: Table, start: int, rows: NDArray[np.integer]) -> NDArray[np.intp]:
    """Those of `rows` that hold nothing from the column `start` on."""
    for column in table.columns[start:]:
        if not rows.size:
            break
        cells = column if len(rows) == table.height else column[rows]
        rows = rows[(as_text(cells) == "").to_numpy()]
    return rows.astype(np.intp)


def _dropping(table: Table, rows: NDArray[np.intp]) -> Table:
    return table.take(np.delete(np.arange(table.height), rows)) if rows.size else table
