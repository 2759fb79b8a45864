"""Text in which each line is one full row, as nearly all is. polars' own parser reads that."""

import io
import re
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import LimitError
from polars_tsp.data.names import find_name, matching
from polars_tsp.data.vocabulary import ID_NAME
from polars_tsp.io.layout import Layout
from polars_tsp.io.parse.cells import require_room
from polars_tsp.io.parse.numbers import Notation, proved_notation
from polars_tsp.io.parse.rows import Header
from polars_tsp.io.parse.table import Table

MAX_CELLS = 4_000_000_000

_BYTES_AT_ONCE = 2**18  # They stay in the cache for all tests.
_PROBED_CELLS = 100_000
_TEXT, _WHOLE, _REAL = pl.String(), pl.Int64(), pl.Float64()

# These look at cells that each end in a newline.
_are_whole = re.compile(r"(?=[\sNA]*-?\d)(?:(?:-?[1-9]\d{0,14}|0|NA|)\n)++", re.ASCII).fullmatch
_are_real = re.compile(
    r"(?=[^.eE]*[.eE])(?:(?:-?(?!0\d)\d*\.?\d+(?:[eE][-+]?\d+)?|NA|NaN|nan|)\n)++", re.ASCII
).fullmatch
_has_marks = re.compile(r"^ *[-+−]?[\d'’ ]*[.,][\d.,]+([eE][-+]?\d+)? *$", re.MULTILINE).search
_has_commas = re.compile(r"^[-+−]?[\d.]+,\d+$", re.MULTILINE).search


class Guess(NamedTuple):
    dtypes: list[pl.DataType]
    notation: Notation | None
    has_gaps: bool
    """Whether to expect NA among numbers. Other words send the table the way of text."""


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
    height, n_separators, is_padded = _count_lines(body, ord(separator))
    if height * width > MAX_CELLS:
        raise LimitError(f"{source} is past the limit of {MAX_CELLS:,} cells. Split it.")
    has_quotes = data.find(b'"', start) >= 0
    if (n_separators != height * (width - 1) and not has_quotes) or (
        has_quotes and data.find(f'{separator} "'.encode(), start) >= 0
    ):
        return None
    as_text = Guess([_TEXT] * width, None, has_gaps=False)
    guess = None if is_padded else _guess_types(header, separator, layout)
    guesses = [] if guess is None else [guess]
    if guess is not None and not guess.has_gaps:
        guesses.append(guess._replace(has_gaps=True))
    for guess in [*guesses, as_text]:
        # polars' threads each fill buffers of their own, which are then joined.
        needed = (16 * width + 8 * sum(dtype is _TEXT for dtype in guess.dtypes)) * height
        require_room(needed + len(data) * (guess is as_text), source)
        if (frame := _parse(data, separator, first_line - 1, guess)) is not None:
            break
    else:
        return None
    columns = frame.head(height).get_columns()
    if has_quotes:
        text = pl.concat(column for column in columns if column.dtype == pl.String)
        n_separators -= int(text.str.count_matches(separator, literal=True).sum())
    if frame.height < height or n_separators != height * (width - 1):
        return None
    numbers = np.arange(first_line, first_line + height)
    return Table(source, header.names, columns, numbers, notation=guess.notation)


def _count_lines(body: NDArray[np.uint8], separator: int) -> tuple[int, int, bool]:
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


def _guess_types(header: Header, separator: str, layout: Layout) -> Guess | None:
    """The types that the first rows suggest, unless their numbers need a closer look."""
    rows = header.below[: max(2, _PROBED_CELLS // len(header.names))]
    named = [find_name(header.names, name) for name in (layout.id, *(n for _, n in layout.roles))]
    is_text = {0, *matching(header.names, ID_NAME), *named}
    columns = ["\n".join(cells) + "\n" for cells in zip(*(row.cells for row in rows), strict=True)]
    dtypes = [_TEXT if p in is_text else _type_of(cells) for p, cells in enumerate(columns)]
    notation, sample = None, "".join(columns)
    if _has_marks(sample):
        notation = proved_notation(pl.Series(sample.split("\n")).str.strip_chars())
        if notation != Notation() and (notation or separator != "," or _has_commas(sample)):
            return None
    if layout.decimal == ",":
        return None
    if layout.features_in_rows and _REAL in dtypes:  # A sample may start with zeros.
        dtypes = [_REAL if dtype is _WHOLE else dtype for dtype in dtypes]
    return Guess(dtypes, notation, has_gaps="\nNA\n" in sample)


def _type_of(cells: str) -> pl.DataType:
    return _WHOLE if _are_whole(cells) else _REAL if _are_real(cells) else _TEXT


def _parse(data: bytes, separator: str, skipped: int, guess: Guess) -> pl.DataFrame | None:
    schema = {str(position): dtype for position, dtype in enumerate(guess.dtypes)}
    gaps = {name: "NA" for name, dtype in schema.items() if guess.has_gaps and dtype is not _TEXT}
    try:
        return pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema=schema,
            null_values=gaps or None,
        )
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
