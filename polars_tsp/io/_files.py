"""From a path to a table, whatever the file's format."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from polars_tsp._checks import FilePath, path_text
from polars_tsp._limits import require_memory
from polars_tsp.errors import InputError, LimitError, OptionError, ref
from polars_tsp.io._cells import BLOCK_CELLS, ESCAPED, CellTable
from polars_tsp.io._excel import excel_rows
from polars_tsp.io._layout import SEPARATORS, Layout, Notes
from polars_tsp.io._rows import Row, split_header
from polars_tsp.io._text import text_rows
from polars_tsp.io._typed import Table, TypedTable

MAX_CELLS = 4_000_000_000

_SIGNATURES = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"PK\3\4": "Excel", b"\x1f\x8b": "gzip"}
# The first rows, all zeros perhaps, say too little about the size of the rest.
_CELLS_TO_JUDGE_BY = 4_000_000
_SMALLER = "Use fewer rows or columns, or a larger machine."
# polars keeps 16 bytes a cell, and text of over 12 bytes beside them. The number takes 8 more.
_BYTES_A_CELL, _INLINE_TEXT, _BYTES_A_NUMBER = 16, 12, 8


def open_table(given: FilePath, layout: Layout, notes: Notes, holding: str | None = None) -> Table:
    """Read a local file. Its first bytes tell the format, so its name does not matter.

    Of a workbook's several tables, the only one `holding` that name is read.
    """
    path = _local_file(given)
    try:
        with path.open("rb") as file:
            start = file.peek()
            form = next((f for mark, f in _SIGNATURES.items() if start.startswith(mark)), "text")
            if layout.sheet is not None and form != "Excel":
                raise OptionError(f"{path.name} is no xlsx workbook. Drop {ref('sheet')}.")
            if form in ("Parquet", "Arrow"):
                notes.append(f"Read {path.name} as {form}.")
                return _typed_table(path, form)
            if form != "Excel":
                return _text_table(file, path, form == "gzip", layout, notes)
            sheet, rows = excel_rows(path, layout.sheet, holding)
            notes.append(f"Read sheet {sheet!r} of {path.name}.")
            return _cell_table(rows, path.name, None, layout, notes, share_read=lambda: 1.0)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def _local_file(given: FilePath) -> Path:
    text = path_text(given, "The table")
    if "://" in text:
        raise InputError(f"{text} is a URL, and only local files are read. Download it first.")
    try:
        path = Path(text).expanduser()
        if path.is_file():
            return path
        found = "is a folder" if path.is_dir() else "is no regular file"
        cause = found if path.exists() else "does not exist"
    except (OSError, RuntimeError):
        cause = "cannot be reached"
    raise InputError(f"{text!r} {cause}. Give the path of a table file.")


def _typed_table(path: Path, form: str) -> TypedTable:
    scan = pl.scan_parquet if form == "Parquet" else pl.scan_ipc
    try:
        query = scan(path.absolute(), glob=False, hive_partitioning=False)
        height, width = query.select(pl.len()).collect().item(), len(query.collect_schema())
        require_memory(2 * _BYTES_A_NUMBER * height * width, f"Reading {path.name}", _SMALLER)
        columns = query.collect().get_columns()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"{path.name} cannot be read as {form} ({reason}). Save it again."
        ) from None
    if not height:
        raise InputError(f"{path.name} has no rows. Check how it was written.")
    # pandas stores an unnamed index last.
    columns.sort(key=lambda column: column.name != "__index_level_0__")
    return TypedTable(path.name, [column.name for column in columns], columns)


def _text_table(
    file: BinaryIO, path: Path, gzipped: bool, layout: Layout, notes: Notes
) -> CellTable:
    size = path.stat().st_size
    separator, rows = text_rows(file, path.name, gzipped=gzipped, separator=layout.separator)
    word = SEPARATORS.get(separator, repr(separator))
    notes.append(f"Read {path.name} as {'gzipped ' * gzipped}{word}-separated text.")
    return _cell_table(
        rows,
        path.name,
        separator,
        layout,
        notes,
        lambda: 1.0 if file.closed else file.tell() / size,
    )


def _cell_table(
    rows: Iterator[Row],
    source: str,
    separator: str | None,
    layout: Layout,
    notes: Notes,
    share_read: Callable[[], float],
) -> CellTable:
    roles = (layout.id,) if layout.features_in_rows else (layout.id, layout.target)
    names, data = split_header(rows, source, [name for name in roles if name], notes)
    names = pl.Series(names, dtype=pl.String).str.replace(ESCAPED, "$1").to_list()
    cells, lines, held = pl.Series(dtype=pl.String), [], 0
    for block in _blocks(data, len(names)):
        lines += [row.line for row in block]
        text = pl.concat([pl.Series(row.cells, dtype=pl.String) for row in block], rechunk=True)
        lengths = text.str.len_bytes()
        held += _BYTES_A_CELL * text.len() + int(lengths.filter(lengths > _INLINE_TEXT).sum())
        cells.append(text)
        _require_room(cells.len(), held, share_read(), source)
    if not lines:
        raise InputError(f"{source} has a header and no rows. Check that it is complete.")
    columns, starts = np.arange(len(names)), np.arange(len(lines)) * len(names)
    return CellTable(source, names, cells, columns, starts, lines, separator, layout.decimal)


def _blocks(rows: Iterator[Row], width: int) -> Iterator[list[Row]]:
    while block := list(islice(rows, max(1, BLOCK_CELLS // width))):
        yield block


def _require_room(cells: int, held: int, share_read: float, source: str) -> None:
    """Judge the whole file by the share that is read, so that a refusal comes at once."""
    whole = (held + _BYTES_A_NUMBER * cells) / (share_read if cells >= _CELLS_TO_JUDGE_BY else 1)
    require_memory(whole - held, f"Reading {source}", _SMALLER)
    if cells > MAX_CELLS:
        raise LimitError(f"{source} is past the limit of {MAX_CELLS:,} cells. Split it.")
