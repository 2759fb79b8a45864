"""From a path to a table, whatever the file's format."""

import codecs
import gzip
import warnings
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from polars_tsp._core.checks import FilePath, path_text
from polars_tsp._core.errors import InputError, LimitError, OptionError, ref
from polars_tsp._core.limits import require_memory
from polars_tsp.io.formats import arrow, cls, excel, gct, geo, h5ad, text, tools
from polars_tsp.io.layout import Layout, Notes
from polars_tsp.io.parse.cells import SMALLER
from polars_tsp.io.parse.cleanup import without_blank_rows, without_nameless, without_remarks
from polars_tsp.io.parse.numbers import Notation
from polars_tsp.io.parse.rows import no_rows
from polars_tsp.io.parse.table import Opened, Table

_SIGNATURES = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"PK\3\4": "xlsx", b"\x89HDF": "h5ad"}
_GZIP = b"\x1f\x8b"
_LONGEST_LINE = 64_000_000


def open_table(given: FilePath, layout: Layout, notes: Notes) -> Opened:
    """Read a local file. Its first bytes tell the format, so its name does not matter."""
    path = local_file(given)
    try:
        with path.open("rb") as file:
            start = file.read(8)
        form = next((form for mark, form in _SIGNATURES.items() if start.startswith(mark)), "text")
        for option, value, home in (
            ("sheet", layout.sheet, "xlsx"),
            ("layer", layout.layer, "h5ad"),
        ):
            if value is not None and form != home:
                raise OptionError(f"{path.name} is no {home} file. Drop {ref(option)}.")
        require_memory(2 * path.stat().st_size, f"Reading {path.name}", SMALLER)
        opened = _open(path, form, layout, notes)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    if not opened.table.height:
        raise no_rows(path.name)
    described = opened.annotations and _as_told(opened.annotations, layout)
    return replace(opened, table=_as_told(opened.table, layout), annotations=described)


def open_sheet(given: FilePath, layout: Layout, notes: Notes) -> Opened:
    """A file that accompanies the table. Of a workbook, the sheet that has the target is read."""
    hints = Layout(
        target=layout.target,
        labels=given,
        id=layout.id,
        decimal=layout.decimal,
        encoding=layout.encoding,
        missing=layout.missing,
    )
    opened = open_table(given, hints, notes)
    return Opened(opened.annotations) if opened.annotations else opened


def joins_by_position(given: FilePath, layout: Layout) -> bool:
    """Whether a sample sheet has no ids, and so can describe one table alone."""
    with warnings.catch_warnings(action="ignore"):  # They are told when it is joined.
        return open_sheet(given, layout, Notes()).by_position


def local_file(given: FilePath) -> Path:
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


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """A text file, gzipped or not, as UTF-8 whose lines end in LF."""
    with path.open("rb") as file:
        is_packed = file.read(len(_GZIP)) == _GZIP
        file.seek(0)
        data = _unpacked(file, path) if is_packed else path.read_bytes()
    try:
        if not data.isascii() or b"\0" in data:
            require_memory(5 * len(data), f"Reading {path.name}", SMALLER)
            data = data.decode(encoding or "utf-8").encode().removeprefix(codecs.BOM_UTF8)
        if b"\0" in data:
            raise UnicodeError
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding or 'UTF-8'} text. If it is text, name its encoding: "
            f"{ref('encoding', 'cp1252')} for Windows, or {ref('encoding', 'utf-16')}."
        ) from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for start in range(0, len(data) - _LONGEST_LINE, _LONGEST_LINE // 8):
        if data.find(b"\n", start, start + _LONGEST_LINE) < 0:
            raise LimitError(
                f"{path.name} has a line past the limit of {_LONGEST_LINE:,} characters. "
                "Check that it is a table."
            )
    return data


def _open(path: Path, form: str, layout: Layout, notes: Notes) -> Opened:
    source = path.name
    if form == "h5ad":
        notes.add(f"Read {source} as AnnData.")
        return h5ad.read_h5ad(path, layout)
    if form in ("Parquet", "Arrow"):
        notes.add(f"Read {source} as {form}.")
        opened = arrow.read_arrow(path, form)
        return _tidied(
            replace(opened, table=without_blank_rows(opened.table, notes)), path, layout, notes
        )
    if form == "xlsx":
        table, header = excel.read_excel(path, layout, notes)
    elif cls.is_cls(data := read_utf8(path, layout.encoding)):
        return cls.read_cls(data, source, notes)
    elif geo.is_series_matrix(data):
        return geo.read_series_matrix(data, source, layout, notes)
    elif geo.is_soft(data):
        return geo.read_soft(data, source, layout, notes)
    else:
        table, header = text.read_text(data, source, layout, notes)
    table = without_blank_rows(table, notes)
    if gct.is_gct(header):
        return gct.read_gct(table, header, layout.id)
    return _tidied(Opened(table), path, layout, notes)


def _tidied(opened: Opened, path: Path, layout: Layout, notes: Notes) -> Opened:
    table = without_remarks(without_nameless(opened.table, notes), notes)
    return tools.read_tool(table, path, layout, notes) or replace(opened, table=table)


def _as_told(table: Table, layout: Layout) -> Table:
    notation = Notation(layout.decimal, thousands=True) if layout.decimal else table.notation
    return replace(table, notation=notation, missing=(*table.missing, *(layout.missing or ())))


def _unpacked(file: BinaryIO, path: Path) -> bytes:
    """Judge the whole by the share that is read, so that a refusal comes at once."""
    parts: list[bytes] = []
    try:
        with gzip.open(file) as packed:
            while part := packed.read(2**24):
                parts.append(part)
                held, share = sum(map(len, parts)), file.tell() / path.stat().st_size
                require_memory(2 * held / share - held, f"Reading {path.name}", SMALLER)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            f"{path.name} is a gzip file that is cut short or damaged. Copy or download it again."
        ) from None
    return b"".join(parts)
