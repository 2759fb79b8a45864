"""From a file's rows to its table: which row is the header, and which rows are data."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from polars_tsp._checks import counted
from polars_tsp.errors import InputError, ref
from polars_tsp.io._layout import Notes
from polars_tsp.io._names import ID_NAMES, folded
from polars_tsp.io._numbers import NUMBER_LIKE

HEAD_ROWS = 20
COMMENT_MARKS = ("#", "!")

_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")

_is_number: Callable[[str], object] = re.compile(NUMBER_LIKE).match
_is_fraction: Callable[[str], object] = re.compile(r"\s*-?\d+[.,]\d+\s*$").match


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The number of cells up to the last one that holds something."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)

    @property
    def is_marked(self) -> bool:
        return self.cells[0].startswith(COMMENT_MARKS)


def split_header(
    rows: Iterable[Row], source: str, expected: Collection[str], notes: Notes
) -> tuple[list[str], Iterator[Row]]:
    """The column names, and the data rows with one cell for each name.

    `expected` holds names that the options give, which help to tell the header from a title.
    """
    rows = _without_empty(rows, source, notes)
    head = _head(rows)
    if not head:
        raise InputError(f"{source} is empty. Check that it was written or copied in full.")
    start = _header_position(head, {folded(name) for name in expected})
    if start:
        notes.append(f"Skipped {counted(start, 'title or comment line')} at the top of {source}.")
    header, below = head[start], head[start + 1 :]
    names = [name.strip() for name in header.cells]
    _require_names(names, header.line, source, expected)
    if header.is_marked and len(names[0]) > 1:
        names[0] = names[0].removeprefix("#").strip()
    if _lacks_first_name(header, below):
        names.insert(0, "")
    return names, _data_rows(chain(below, rows), names, source, notes)


def _without_empty(rows: Iterable[Row], source: str, notes: Notes) -> Iterator[Row]:
    empty = pending = 0
    for row in rows:
        if any(map(str.strip, row.cells)):
            empty, pending = empty + pending, 0
            yield row
        else:
            pending += 1
    if empty:
        notes.append(f"Skipped {counted(empty, 'empty row')} in {source}.")


def _head(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to see past any title, however many comments there are."""
    head, plain = [], 0
    for row in rows:
        head.append(row)
        plain += not row.is_marked or (plain > 0 and row.filled > 1)
        if plain == HEAD_ROWS:
            break
    return head


def _header_position(head: list[Row], expected: set[str]) -> int:
    """The first row that is about as full as the data, by choice one with an expected name."""
    if head[0].cells[0].strip() in ("#1.2", "#1.3") and len(head) > 2:
        return 2  # A GCT file gives its version, then its size.
    plain = [row for row in head if not row.is_marked] or head
    usual = max(row.filled for row in plain[len(plain) // 2 :])
    full = [p for p, row in enumerate(head) if 2 * row.filled > usual]
    first = next((p for p in full if not head[p].is_marked), full[0])
    # A header may itself start with '#', as in '#OTU ID', if data comes straight after it.
    marked = first - 1 in full and _is_marked_header(head[first - 1], head[first], expected)
    for position in full[full.index(first) : full.index(first) + 3] if expected else ():
        if not expected.isdisjoint(map(folded, head[position].cells)):
            return position
    # Above one sample's values, the header has one name, and so looks like a title.
    lone = first > 0 and not head[first - 1].is_marked and _is_name_and_value(head[first].cells)
    return first - 1 if marked or lone else first


def _is_name_and_value(cells: list[str]) -> bool:
    return (
        len(cells) == 2
        and bool(_is_number(cells[1].strip()))
        and not folded(cells[0]).endswith(("id", "gene", *ID_NAMES))
    )


def _is_marked_header(row: Row, below: Row, expected: set[str]) -> bool:
    if not row.cells[0].startswith("#") or len(row.cells) != len(below.cells):
        return False
    if folded(row.cells[0]).endswith("id") or not expected.isdisjoint(map(folded, row.cells)):
        return True
    return any(
        len(list(filter(test, below.cells))) > len(list(filter(test, row.cells)))
        for test in (_is_number, _is_fraction)
    )


def _require_names(names: list[str], line: int, source: str, expected: Collection[str]) -> None:
    """Refuse a row of measurements as the header. Masses such as 101.07 can be names, though."""
    measured = 2 * len(list(filter(_is_fraction, names))) >= len(names) or _is_name_and_value(names)
    known = {*ID_NAMES, *map(folded, expected), ""}
    if measured and known.isdisjoint(map(folded, names)):
        raise InputError(
            f"{source} seems to have no header: line {line} holds numbers such as "
            f"{next(filter(_is_number, names))!r}. Add a row of names or, if these are the names, "
            f"give {ref('id')}."
        )


def _lacks_first_name(header: Row, below: list[Row]) -> bool:
    """Whether the header is one field short, as R writes it above row names."""
    data = [row for row in below if not row.is_marked and row.filled > 1]
    longer = [row for row in data if len(row.cells) == len(header.cells) + 1]
    return 2 * len(longer) > len(data) and any(row.extent > header.extent for row in longer)


def _data_rows(rows: Iterable[Row], names: list[str], source: str, notes: Notes) -> Iterator[Row]:
    width, named = len(names), Row(0, names).extent
    comments, spaces = 0, 0
    held: list[Row] = []  # A footer, unless more data follows.
    for row in rows:
        if row.is_marked and (len(row.cells) < named or row.filled == 1):
            comments += 1
        elif _is_prose(row, named, spaces) or row.cells[0].strip(": ").lower() in _SUMMARIES:
            held.append(row)
        else:
            for data in (*held, row):
                yield _fitted(data, width, named, source)
            held, spaces = [], row.cells[0].strip().count(" ")
    if comments:
        notes.append(f"Skipped {counted(comments, 'comment line')} below the header of {source}.")
    if held:
        notes.append(f"Skipped the footer of {source}, from line {held[0].line} on.")


def _is_prose(row: Row, width: int, spaces_in_id: int) -> bool:
    """Whether a row is nearly empty and starts with more words than the id above it."""
    return (
        row.cells[0].strip().count(" ") > spaces_in_id
        and row.filled <= max(1, width // 2)
        and not any(map(_is_fraction, row.cells))
    )


def _fitted(row: Row, width: int, named: int, source: str) -> Row:
    """The row with `width` cells. Only empty cells past the last name may come or go."""
    if len(row.cells) == width:
        return row
    if len(row.cells) < named or row.extent > width:
        raise InputError(
            f"In {source}, line {row.line} has {counted(len(row.cells), 'cell')}, and the header "
            f"has {named:,}. Check for a file cut short, a stray quote or separator, "
            f"or a wrong {ref('separator')}."
        )
    return Row(row.line, (row.cells + [""] * width)[:width])
