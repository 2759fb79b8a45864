"""Delimited text."""

import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import InputError, ref
from polars_tsp.io.formats.base import File, Format
from polars_tsp.io.formats.regular import read_regular
from polars_tsp.io.formats.tools import from_grid
from polars_tsp.io.layout import SEPARATORS, Notes
from polars_tsp.io.parse import numbers as cell
from polars_tsp.io.parse.cells import require_room
from polars_tsp.io.parse.cleanup import is_remark
from polars_tsp.io.parse.rows import COMMENT_MARKS, HEAD_ROWS, Header, Row, find_header, no_rows
from polars_tsp.io.parse.table import Table

# polars keeps 16 bytes a cell of text, and the number that it becomes takes 8 more.
_BYTES_A_CELL = 24
_FIELD_LIMIT_LOCK = threading.Lock()


def read_text(data: bytes, file: File, separator: str | None = None) -> tuple[Table, Header]:
    """The table in UTF-8 text whose lines end in LF."""
    source, layout, notes = file.name, file.layout, file.notes
    separator = separator or layout.separator
    if declared := re.match(rb'"?sep=(.)"?[,;\t ]*(?=\n)', data, re.IGNORECASE):
        data, separator = data[declared.end() :], separator or declared[1].decode()
    separator = separator or _find_separator(data)
    notes.add(
        "format", f"Read {source} as {SEPARATORS.get(separator, repr(separator))}-separated text."
    )
    data = _with_doubled_quotes(data, separator)
    header = find_header(
        split_rows(data, separator, source), source, layout, notes, file.hints.known
    )
    table = read_regular(data, separator, header, source, layout)
    if table is None:
        n_cells = data.count(separator.encode()) + data.count(b"\n")
        require_room(_BYTES_A_CELL * n_cells + 2 * len(data), source)
        rows = (row for row in split_rows(data, separator, source) if row.line > header.line)
        table = _as_table(_padded_rows(rows, header.names, source, notes), header.names, source)
    return replace(table, separator=separator), header


def split_rows(data: bytes, separator: str, source: str) -> Iterator[Row]:
    reader = csv.reader(
        map(bytes.decode, io.BytesIO(data)), delimiter=separator, skipinitialspace=True
    )
    line = 1
    try:
        while (cells := _next_cells(reader)) is not None:
            # A quoted cell may span lines, but one that holds a row's separators has eaten a row.
            if reader.line_num > line and any(
                "\n" in cell and cell.count(separator) >= len(cells) - 1 > -1 for cell in cells
            ):
                raise csv.Error
            yield Row(line, cells or [""])
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"In {source}, a cell on line {line} does not end. Check for a quote that is not "
            f"closed, or a wrong {ref('separator')}."
        ) from None


def _next_cells(reader: Iterator[list[str]]) -> list[str] | None:
    """featureCounts lists all of a gene's exons in one cell, past the csv module's limit.

    That limit belongs to the whole process, so it is raised for one row and one thread at a time.
    """
    with _FIELD_LIMIT_LOCK:
        usual = csv.field_size_limit(2**31 - 1)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(usual)


def _find_separator(data: bytes) -> str:
    """The mark that splits the most lines alike. Spaces count only where no other does."""
    lines = (line.decode() for line in io.BytesIO(data) if line.strip())
    plain = (line for line in lines if not line.lstrip('"').startswith(COMMENT_MARKS))
    head = list(islice(plain, HEAD_ROWS)) or data.decode().split("\n", HEAD_ROWS)[:HEAD_ROWS]
    unquoted = [re.sub(r'"(\\"|[^"])*+"', "", line) for line in head]

    def lines_alike(mark: str) -> int:
        counts = [n for line in unquoted if (n := line.count(mark))]
        # R's header is one field short.
        return max((counts.count(n) + (n - 1 in counts) for n in counts), default=0)

    best = max((mark for mark in SEPARATORS if mark != " "), key=lines_alike)
    if lines_alike(best) >= max(2, lines_alike(" ") // 2):
        return best
    return max((best if lines_alike(best) else ",", " "), key=lines_alike)


def _with_doubled_quotes(data: bytes, separator: str) -> bytes:
    """R's write.table puts a backslash before a quote in a cell, where CSV doubles it."""
    if b"\\" not in data:
        return data
    edge = rb"[^\n" + re.escape(separator.encode()) + rb"]"
    quoted = rb'(?<!%b)"((?:\\"|[^"\n])*+)"(?!%b)' % (edge, edge)
    return re.sub(quoted, lambda found: b'"' + found[1].replace(b'\\"', b'""') + b'"', data)


def _padded_rows(rows: Iterable[Row], names: list[str], source: str, notes: Notes) -> Iterator[Row]:
    """The rows with a cell for each name. Only empty cells past the last name may come or go."""
    width, named, name_above = len(names), Row(0, names).extent, ""
    footer: list[Row] = []
    for row in rows:
        fits = named <= len(row.cells) and row.extent <= width
        if not row.extent or (row.is_marked and len(row.cells) < named):
            yield Row(row.line, [row.cells[0], *[""] * (width - 1)])
        elif not fits and row.filled <= max(1, named // 2) and is_remark(row, name_above):
            footer.append(row)
        elif footer or not fits:
            row = footer[0] if footer else row
            raise InputError(
                f"In {source}, line {row.line} has {counted(len(row.cells), 'cell')}, and the "
                f"header has {named:,}. Check for a file cut short, a stray quote or separator, "
                f"or a wrong {ref('separator')}."
            )
        else:
            name_above = row.cells[0] if row.filled > 1 else name_above
            yield Row(row.line, (row.cells + [""] * (width - len(row.cells)))[:width])
    if footer:
        has_numbers = any(cell.is_number(each) for row in footer for each in row.cells)
        tell = notes.warn if has_numbers else notes.add
        tell("footer", f"Skipped the footer of {source}, from line {footer[0].line} on.")


def _as_table(rows: Iterator[Row], names: list[str], source: str) -> Table:
    """The rows as columns of text. polars gets them with marks that no cell can hold."""
    tidy, lines = io.BytesIO(), []
    for row in rows:
        tidy.write("\0".join([".", *row.cells, "\r"]).encode())
        lines.append(row.line)
    if not lines:
        raise no_rows(source)
    marks: dict[str, Any] = {"separator": "\0", "eol_char": "\r", "quote_char": None}
    frame = pl.read_csv(tidy.getvalue(), has_header=False, infer_schema=False, **marks)
    return Table(source, names, frame.get_columns()[1:-1], np.array(lines))


DELIMITED = Format("text", lambda file: from_grid(*read_text(file.text, file), file))
