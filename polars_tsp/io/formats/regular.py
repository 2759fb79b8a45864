"""Text in which each line is one full row, as nearly all is. polars' own parser reads that."""

import io

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._limits import require_memory
from polars_tsp.errors import LimitError
from polars_tsp.io import _numbers as cell
from polars_tsp.io._cells import SMALLER
from polars_tsp.io._layout import Layout
from polars_tsp.io._numbers import Notation, parse, proved_notation
from polars_tsp.io._rows import Header
from polars_tsp.io._table import Table
from polars_tsp.study.ids import ID_NAME
from polars_tsp.study.names import find_name, matching

MAX_CELLS = 4_000_000_000

_BYTES_AT_ONCE = 2**18  # They stay in the cache for all tests.
_PROBED_CELLS = 100_000


def read_regular(
    data: bytes, separator: str, header: Header, source: str, layout: Layout
) -> Table | None:
    """The rows below the header, or None if they need a closer look."""
    width, first_line = len(header.names), header.below[0].line
    if not separator.isascii() or any(len(row.cells) != width for row in header.below):
        return None
    lines = io.BytesIO(data)
    for _ in range(first_line - 1):
        lines.readline()
    start, end = lines.tell(), len(data)
    while data[end - 1] == ord("\n"):
        end -= 1
    body = np.frombuffer(data, dtype=np.uint8)[start:end]
    height, n_separators, is_padded = _survey(body, ord(separator))
    if height * width > MAX_CELLS:
        raise LimitError(f"{source} is past the limit of {MAX_CELLS:,} cells. Split it.")
    has_quotes = data.find(b'"', start) >= 0
    if (n_separators != height * (width - 1) and not has_quotes) or (
        has_quotes and data.find(f'{separator} "'.encode(), start) >= 0
    ):
        return None
    as_text: list[pl.DataType] = [pl.String()] * width
    guess, notation = (as_text, None) if is_padded else _probe(header, separator, layout)
    for dtypes in [guess] + [as_text] * (guess != as_text):
        # polars' threads each fill buffers of their own, which are then joined.
        cost = 16 * width + 8 * dtypes.count(pl.String())
        require_memory(
            cost * height + len(data) * (dtypes == as_text), f"Reading {source}", SMALLER
        )
        if (frame := _parse(data, separator, first_line - 1, height, dtypes)) is None:
            continue
        columns = frame.get_columns()
        text = [column for column in columns if column.dtype == pl.String]
        quoted = (
            pl.concat(text).str.count_matches(separator, literal=True).sum() if has_quotes else 0
        )
        if frame.height != height or n_separators - quoted != height * (width - 1):
            return None
        table_lines = np.arange(first_line, first_line + height)
        return Table(
            source,
            header.names,
            columns,
            table_lines,
            notation=notation if dtypes is guess else None,
        )
    return None


def _survey(body: NDArray[np.uint8], separator: int) -> tuple[int, int, bool]:
    """The number of lines and of separators, and whether a later cell starts like 01005."""
    lines, separators, is_padded = 1, 0, False
    for start in range(0, len(body), _BYTES_AT_ONCE):
        part = body[start : start + _BYTES_AT_ONCE + 2]
        lines += int(np.count_nonzero(part[:_BYTES_AT_ONCE] == ord("\n")))
        opens = part == separator
        separators += int(np.count_nonzero(opens[:_BYTES_AT_ONCE]))
        is_padded |= bool(
            (opens[:-2] & (part[1:-1] == ord("0")) & (part[2:] - ord("0") < 10)).any()
        )
    return lines, separators, is_padded


def _probe(
    header: Header, separator: str, layout: Layout
) -> tuple[list[pl.DataType], Notation | None]:
    """The types that the first rows suggest, with numbers only where their notation is plain."""
    width = len(header.names)
    rows = header.below[: max(2, _PROBED_CELLS // width)]
    cells = pl.Series([each for row in rows for each in row.cells]).str.strip_chars()
    kinds = parse(cells, Notation())[1].reshape(-1, width)
    found = np.bitwise_or.reduce(kinds, axis=0)
    is_text = (found & (cell.TEXT | cell.MISSING_WORD | cell.ZERO_PADDED) > 0) | (found == 0)
    named = [find_name(header.names, name) for name in (layout.id, *(n for _, n in layout.roles))]
    is_text[[0, *matching(header.names, ID_NAME), *filter(None, named)]] = True
    is_real = (found & cell.REAL > 0) & ~is_text
    notation = proved_notation(cells)
    is_point = notation == Notation() or (notation is None and separator == ",")
    if (
        (found & cell.MALFORMED).any()
        or ((found & cell.REAL).any() and not is_point)
        or layout.decimal == ","
    ):
        return [pl.String()] * width, None
    if layout.features_in_rows and is_real.any():
        is_real[:] = True  # A sample may start with zeros.
    choices: list[pl.DataType] = [pl.Int64(), pl.Float64(), pl.String()]
    return [choices[kind] for kind in np.where(is_text, 2, is_real).tolist()], notation


def _parse(
    data: bytes, separator: str, skipped: int, height: int, dtypes: list[pl.DataType]
) -> pl.DataFrame | None:
    schema = {str(position): dtype for position, dtype in enumerate(dtypes)}
    # The commonest word for a gap. Any other sends the table the way of text.
    gaps = {name: "NA" for name, dtype in schema.items() if dtype != pl.String}
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema=schema,
            null_values=gaps if gaps and b"N" in data else None,
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    return frame.head(height) if frame.height > height else frame
