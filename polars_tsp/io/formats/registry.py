"""From a path to a table, whatever the file's format."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace

from polars_tsp._core.checks import FilePath
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.io.files import local_file
from polars_tsp.io.formats import arrow, cls, excel, geo, h5ad, text
from polars_tsp.io.formats.base import File
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.cells import require_room
from polars_tsp.io.parse.numbers import Notation
from polars_tsp.io.parse.rows import no_rows
from polars_tsp.io.parse.table import ParsedFile, Table

FORMATS = (
    arrow.PARQUET,
    arrow.IPC,
    excel.XLSX,
    h5ad.H5AD,
    cls.CLS,
    geo.SERIES_MATRIX,
    geo.SOFT,
)
"""Any other file is delimited text."""


def open_table(
    given: FilePath, layout: Layout, notes: Notes, hints: Hints | None = None
) -> ParsedFile:
    """Read a local file. Its first bytes tell the format, so its name does not matter."""
    file = File(path := local_file(given), layout, notes, hints or Hints())
    try:
        with path.open("rb") as stream:
            first = stream.read(16)
        form = next((each for each in FORMATS if each.magic and first.startswith(each.magic)), None)
        for other in FORMATS:
            for option in other.options if other is not form else ():
                if getattr(layout, option) not in (None, False):
                    raise OptionError(f"{file.name} is no {other.name} file. Drop {ref(option)}.")
        require_room(2 * path.stat().st_size, file.name)
        texts = (each for each in FORMATS if each.start and re.match(each.start, file.text))
        parsed = (form or next(texts, text.DELIMITED)).read(file)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    if not parsed.table.height:
        raise no_rows(file.name)
    described = parsed.annotations and _with_options(parsed.annotations, layout)
    return replace(parsed, table=_with_options(parsed.table, layout), annotations=described)


def open_sheet(given: FilePath, layout: Layout, notes: Notes) -> ParsedFile:
    """A file that accompanies the table. Of a workbook, the sheet that has the target is read."""
    own = Layout(
        target=layout.target,
        labels=given,
        id=layout.id,
        decimal=layout.decimal,
        encoding=layout.encoding,
        missing=layout.missing,
    )
    opened = open_table(given, own, notes, Hints(named=[name for _, name in layout.roles]))
    return ParsedFile(opened.annotations) if opened.annotations else opened


def joins_by_position(given: FilePath | Sequence[FilePath], layout: Layout) -> bool:
    """Whether a sample sheet has no ids, and so can describe one table alone."""
    with warnings.catch_warnings(action="ignore"):  # They are told when it is joined.
        sheets = Layout(labels=given).sheets
        return any(open_sheet(sheet, layout, Notes()).by_position for sheet in sheets)


def _with_options(table: Table, layout: Layout) -> Table:
    notation = Notation(layout.decimal, thousands=True) if layout.decimal else table.notation
    return replace(table, notation=notation, missing=(*table.missing, *(layout.missing or ())))
