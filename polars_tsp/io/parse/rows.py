"""Which of a file's first rows is the header."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import polars as pl

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.names import folded
from polars_tsp.data.vocabulary import SAMPLE_NAMES
from polars_tsp.io.layout import Layout, Notes
from polars_tsp.io.parse.numbers import is_fraction, is_number
from polars_tsp.io.parse.short_header import has_row_names
from polars_tsp.io.parse.table import unescaped

HEAD_ROWS = 20
COMMENT_MARKS = ("#", "!")
GCT_VERSIONS = ("#1.2", "#1.3")
UNASSIGNED = (
    r"N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|(__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique)|__ambiguous"
)
"""The counts that STAR and HTSeq put among the genes."""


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


class Header(NamedTuple):
    names: list[str]
    above: list[Row]
    line: int
    below: list[Row]
    """The first few rows of data."""


def find_header(
    rows: Iterator[Row], source: str, layout: Layout, notes: Notes, known: Collection[str] = ()
) -> Header:
    """The header. The names that the options give help to tell it from a title."""
    named = (layout.id,) if layout.features_in_rows else (layout.id, layout.target)
    expected = {folded(name) for name in named if name}
    head = _head(row for row in rows if row.extent)
    if not head:
        raise InputError(f"{source} is empty. Check that it was written or copied in full.")
    start = _header_position(head, expected)
    if start:
        notes.add(
            "title", f"Skipped {counted(start, 'title or comment line')} at the top of {source}."
        )
    header, below = head[start], head[start + 1 :]
    names = [name.strip() for name in header.cells]
    _require_names(names, header.line, source, expected)
    if header.is_marked and len(names[0]) > 1:
        names[0] = names[0].removeprefix("#").strip()
    if _lacks_first_name(names, below, source, layout, known):
        names.insert(0, "")
    if not below:
        raise no_rows(source)
    return Header(unescaped(pl.Series(names)).to_list(), head[:start], header.line, below)


def no_rows(source: str) -> InputError:
    return InputError(f"{source} has a header and no rows. Check that it is complete.")


def no_header(source: str, line: int, number: str) -> InputError:
    return InputError(
        f"{source} seems to have no header: line {line} holds numbers such as {number!r}. "
        "htseq-count and STAR write none. Add a row of names or, if these are the names, give "
        f"{ref('id')}."
    )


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
    for position, row in enumerate(head[:-2]):
        if row.cells[0].strip() in GCT_VERSIONS:
            return position + 2  # Its size comes between.
    plain = [row for row in head if not row.is_marked] or head
    usual = max(row.filled for row in plain[len(plain) // 2 :])
    full = [p for p, row in enumerate(head) if 2 * row.filled > usual]
    first = next((p for p in full if not head[p].is_marked), full[0])
    while first > full[0] and not head[first - 1].is_marked:
        first -= 1  # A row of data, with empty cells for its zeros.
        full = sorted([*full, first])
    # A header may itself start with '#', as in '#OTU ID', if only comments lie below it.
    last = max((p for p in full if p < first), default=None)
    if last is not None and not _is_marked_header(head[last], head[first], expected):
        last = None
    for position in full[full.index(first) : full.index(first) + 3] if expected else ():
        if not expected.isdisjoint(map(folded, head[position].cells)):
            return position
    # Above one sample's values, the header has one name, and so looks like a title.
    lone = first > 0 and not head[first - 1].is_marked and _is_name_and_value(head[first].cells)
    return first - lone if last is None else last


def _is_name_and_value(cells: list[str]) -> bool:
    return (
        len(cells) == 2
        and bool(is_number(cells[1].strip()))
        and not folded(cells[0]).endswith(("id", "gene", *SAMPLE_NAMES))
    )


def _is_marked_header(row: Row, below: Row, expected: set[str]) -> bool:
    if not row.cells[0].startswith("#") or len(row.cells) != len(below.cells):
        return False
    if folded(row.cells[0]).endswith("id") or not expected.isdisjoint(map(folded, row.cells)):
        return True
    return any(
        len(list(filter(test, below.cells))) > len(list(filter(test, row.cells)))
        for test in (is_number, is_fraction)
    )


def _require_names(names: list[str], line: int, source: str, expected: Collection[str]) -> None:
    """Refuse a row of measurements as the header. Masses such as 101.07 can be names, though."""
    numbers = list(filter(is_number, names))
    measured = 2 * len(list(filter(is_fraction, numbers))) >= len(names)
    if not (measured or _is_name_and_value(names) or (numbers and names[0] == "N_unmapped")):
        return
    if {*SAMPLE_NAMES, *expected, ""}.isdisjoint(map(folded, names)):
        raise no_header(source, line, numbers[0])


def _lacks_first_name(
    names: list[str], below: list[Row], source: str, layout: Layout, known: Collection[str]
) -> bool:
    """Whether the header is one field short, as R writes it above row names."""
    data = [row for row in below if not row.is_marked and row.filled > 1]
    longer = [row for row in data if len(row.cells) == len(names) + 1]
    if 2 * len(longer) <= len(data):
        return False
    if any(row.extent > Row(0, names).extent for row in longer):
        return True
    return has_row_names(names, [row.cells for row in longer], source, layout, known)
