"""The rows of an Excel sheet."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from polars_tsp._checks import listing
from polars_tsp._limits import require_memory
from polars_tsp.errors import InputError, ref
from polars_tsp.io._names import find_name
from polars_tsp.io._rows import HEAD_ROWS, Row

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_BYTES_PER_XML_BYTE = 5


def excel_rows(path: Path, sheet: str | None, holding: str | None) -> tuple[str, Iterator[Row]]:
    """The name and the rows of `sheet`, or of the workbook's only table."""
    try:
        import fastexcel
    except ImportError:
        raise InputError(
            f"Reading {path.name} needs the excel extra: pip install 'polars-tsp[excel]'. "
            "Or save the sheet as CSV."
        ) from None
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        require_memory(_BYTES_PER_XML_BYTE * size, f"Reading {path.name}", "Save it as CSV.")
        book = fastexcel.read_excel(path.read_bytes())
        name = _choose_sheet(book, sheet, holding, path.name)
        text, numbers = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
            for dtype in ("string", "float")
        )
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise InputError(
            f"{path.name} is damaged, or a zip file that is no xlsx workbook. "
            "Unpack it, or save it again."
        ) from None
    return name, _rows(text, numbers)


def _choose_sheet(book: "ExcelReader", sheet: str | None, holding: str | None, source: str) -> str:
    names = book.sheet_names
    if sheet is not None:
        if (position := find_name(names, sheet)) is None:
            raise InputError(
                f"{source} has no sheet {sheet!r}. Give {listing(names)} as {ref('sheet')}."
            )
        return names[position]
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    tables = {s.name: s for s in sheets if s.visible == "visible" and min(s.height, s.width) > 1}
    if len(tables) < 2:
        return next(iter(tables), names[0])
    holders = [name for name, table in tables.items() if _holds(table.to_polars(), holding)]
    if len(holders) != 1:
        remedy = (
            "Save the sample sheet as a file of its own"
            if holding
            else f"Choose with {ref('sheet')}"
        )
        raise InputError(f"{source} has several tables, {listing(tables)}. {remedy}.")
    return holders[0]


def _holds(table: pl.DataFrame, name: str | None) -> bool:
    cells = [cell for row in table.head(HEAD_ROWS).rows() for cell in row if cell]
    return find_name(cells, name) is not None


def _rows(text: pl.DataFrame, numbers: pl.DataFrame) -> Iterator[Row]:
    if text.is_empty():
        return
    # As text, fastexcel rounds numbers to nine places; as numbers, it loses the 0 of 01005.
    shown, exact = (pl.concat(frame.get_columns(), rechunk=True) for frame in (text, numbers))
    rounded = (shown.cast(pl.Float64, strict=False) != exact).fill_null(False)
    cells = exact.cast(pl.String).zip_with(rounded, shown).fill_null("")
    for row in range(text.height):
        yield Row(row + 1, cells.gather_every(text.height, row).to_list())
