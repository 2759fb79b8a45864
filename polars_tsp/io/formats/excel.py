"""A sheet of an xlsx workbook."""

import re
import zipfile
import zlib
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.limits import require_memory
from polars_tsp.data.names import find_name
from polars_tsp.io.formats.base import File, Format
from polars_tsp.io.formats.tools import from_grid
from polars_tsp.io.layout import Layout, Notes
from polars_tsp.io.parse.numbers import find_notation
from polars_tsp.io.parse.rows import HEAD_ROWS, Row, find_header
from polars_tsp.io.parse.table import ParsedFile, Table, as_text, fits_int64

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

_BYTES_PER_XML_BYTE = 5
_TOP_ROWS = 10 * HEAD_ROWS
_BOOK, _STRINGS = "xl/workbook.xml", "sharedStrings"
_DOTTED = re.compile(rb"<t(?: [^>]*)?>(-?\d+\.\d+)</t>")
_ERROR = re.compile(rb't="e"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]*)')
_FORMULA = re.compile(rb"<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?")
_EMPTY_TEXT = re.compile(rb't="str"[^>]*><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)<v(?:></v|\s*/)>')


def _read(file: File) -> ParsedFile:
    """The sheet that `layout` names, or the workbook's only table, or the one with its target."""
    path, layout, notes = file.path, file.layout, file.notes
    try:
        import fastexcel
    except ImportError:
        raise InputError(
            f"Reading {path.name} needs the excel extra: pip install 'polars-tsp[excel]'. "
            "Or save the sheet as CSV."
        ) from None
    damage = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, SyntaxError)
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
            require_memory(_BYTES_PER_XML_BYTE * size, f"Reading {path.name}", "Save it as CSV.")
            book = fastexcel.read_excel(path.read_bytes())
            name = _choose_sheet(book, layout, path.name)
            notes.add("sheet", f"Read sheet {name!r} of {path.name}.")
            xml = _sheet_xml(archive, name)
            _check_formulas(xml, archive.read(_BOOK), path.name, notes)
            shared = [archive.read(part) for part in archive.namelist() if _STRINGS in part]
            typed_as_text = {
                cell.decode() for part in (xml, *shared) for cell in _DOTTED.findall(part)
            }
        top = _load(book, name, 0, n_rows=_TOP_ROWS, dtypes="string").fill_null("")
        rows = (Row(line, list(cells)) for line, cells in enumerate(top.iter_rows(), 1))
        header = find_header(rows, path.name, layout, notes)
        columns = _columns(book, name, header.line, layout.decimal or ".", typed_as_text)
    except (*damage, UnicodeError, fastexcel.FastExcelError):
        raise InputError(
            f"{path.name} is damaged, or a zip file that is no xlsx workbook. "
            "Unpack it, or save it again."
        ) from None
    lines = header.line + 1 + np.arange(len(columns[0]))
    table = Table(path.name, header.names, columns, lines)
    if typed_as_text and layout.decimal is None:
        _require_clear_marks(table, typed_as_text)
    return from_grid(table, header, file)


def _require_clear_marks(table: Table, typed_as_text: set[str]) -> None:
    """A number in a cell leaves no doubt, but text such as 1.200 does, as in a text file."""
    if any(c.dtype == pl.String and c.is_in(typed_as_text).any() for c in table.columns):
        find_notation(lambda: map(as_text, table.columns), "\t", table.place_of)


def _load(book: "ExcelReader", sheet: str, skipped: int, **options: Any) -> pl.DataFrame:
    loaded: ExcelSheet = book.load_sheet(sheet, header_row=None, skip_rows=skipped, **options)
    return loaded.to_polars()


def _columns(
    book: "ExcelReader", sheet: str, skipped: int, decimal: str, typed_as_text: set[str]
) -> list[pl.Series]:
    columns = _load(book, sheet, skipped, schema_sample_rows=None).get_columns()
    exact = None
    for position, column in enumerate(columns):
        if column.dtype.is_float() and fits_int64(column):
            columns[position] = column.cast(pl.Int64) if column.count() else column
        elif column.dtype == pl.String and column.str.contains(r"^-?\d+\.\d+$|^-?0$").any():
            # Beside text, fastexcel rounds numbers to nine places.
            exact = _load(book, sheet, skipped, dtypes="float") if exact is None else exact
            numbers = exact.to_series(position)
            rounded = (column.cast(pl.Float64, strict=False) != numbers).fill_null(False)
            text = numbers.cast(pl.String).zip_with(rounded, column)
            text = text.str.replace(r"^(-?\d+)\.(\d+)$", f"${{1}}{decimal}$2")
            columns[position] = column.zip_with(column.is_in(typed_as_text).fill_null(False), text)
    return columns


def _sheet_xml(archive: zipfile.ZipFile, sheet: str) -> bytes:
    book = archive.read(_BOOK)
    entry = next(e for e in ElementTree.fromstring(book).iter() if e.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _check_formulas(xml: bytes, book: bytes, source: str, notes: Notes) -> None:
    """Tell of the cells that fastexcel reads as empty or as 0, though they are neither."""
    notes.count_missing(word.decode() for word in _ERROR.findall(xml))
    results = _FORMULA.findall(xml)
    remedy = "Open and save it in a spreadsheet program, which computes them."
    if set(results) == {b"0"} and b'fullCalcOnLoad="1"' in book:
        raise InputError(f"The formulas of {source} hold 0 in place of their results. {remedy}")
    if b"" in results and (n := results.count(b"") - len(_EMPTY_TEXT.findall(xml))):
        notes.warn(
            "formulas",
            f"Read {counted(n, 'formula')} of {source} with no result as missing.",
            remedy,
        )


def _choose_sheet(book: "ExcelReader", layout: Layout, source: str) -> str:
    names, holding = book.sheet_names, layout.target
    if layout.sheet is not None:
        if (position := find_name(names, layout.sheet)) is None:
            raise InputError(
                f"{source} has no sheet {layout.sheet!r}. Give {listing(names)} as {ref('sheet')}."
            )
        return names[position]
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(n, header_row=None, n_rows=HEAD_ROWS, dtypes="string") for n in names)
    tables = {s.name: s for s in sheets if s.visible == "visible" and min(s.height, s.width) > 1}
    if len(tables) < 2:
        return next(iter(tables), names[0])
    holders = [name for name, table in tables.items() if _holds(table.to_polars(), holding)]
    if len(holders) != 1 or layout.labels is None:
        remedy = f"Choose with {ref('sheet')}, and give a sample sheet a file of its own"
        raise InputError(f"{source} has several tables, {listing(tables)}. {remedy}.")
    return holders[0]


def _holds(table: pl.DataFrame, name: str | None) -> bool:
    return find_name([cell for row in table.rows() for cell in row if cell], name) is not None


XLSX = Format("xlsx", _read, magic=b"PK\3\4", options=("sheet",))
