"""The rows of a delimited text file, gzipped or not."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

from polars_tsp.errors import InputError, LimitError, ref
from polars_tsp.io._layout import SEPARATORS
from polars_tsp.io._rows import COMMENT_MARKS, HEAD_ROWS, Row

_LONGEST_LINE = 64_000_000


def text_rows(
    file: BinaryIO, source: str, *, gzipped: bool, separator: str | None
) -> tuple[str, Iterator[Row]]:
    """The separator and the rows."""
    lines = _lines(file, source, gzipped)
    head, plain = [], []
    for line in lines:
        head.append(line)
        if line.strip() and not line.lstrip('"').startswith(COMMENT_MARKS):
            plain.append(line)
            if len(plain) == HEAD_ROWS:
                break
    if head and (declared := re.match(r'"?sep=(.)"?[,;\s]*$', head[0], re.IGNORECASE)):
        head[0], separator = "", separator or declared[1]
    separator = separator or _find_separator(plain or head)
    return separator, _split(chain(head, lines), separator, source)


def _lines(file: BinaryIO, source: str, gzipped: bool) -> Iterator[str]:
    not_text = InputError(
        f"{source} is not UTF-8 text: it may be UTF-16, Latin-1 or a format that is not supported. "
        "Save it as CSV or TSV in UTF-8 (in Excel, 'CSV UTF-8')."
    )
    try:
        with io.TextIOWrapper(gzip.open(file) if gzipped else file, "utf-8-sig") as text:
            while line := text.readline(_LONGEST_LINE):
                if "\0" in line:
                    raise not_text
                if len(line) == _LONGEST_LINE:
                    raise LimitError(
                        f"{source} has a line past the limit of {_LONGEST_LINE:,} characters. "
                        "Check that it is a table."
                    )
                yield line
    except UnicodeDecodeError:
        raise not_text from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            f"{source} is a gzip file that is cut short or damaged. Copy or download it again."
        ) from None


def _find_separator(lines: list[str]) -> str:
    """The mark that splits the most lines alike. Spaces count only where no other does."""
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]

    def lines_alike(mark: str) -> int:
        counts = [n for line in unquoted if (n := line.count(mark))]
        # R's header is one field short.
        return max((counts.count(n) + (n - 1 in counts) for n in counts), default=0)

    best = max((mark for mark in SEPARATORS if mark != " "), key=lines_alike)
    if lines_alike(best) >= max(2, lines_alike(" ") // 2):
        return best
    return max((best if lines_alike(best) else ",", " "), key=lines_alike)


def _split(lines: Iterable[str], separator: str, source: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # A quoted cell may span lines, but one that holds a row's separators has eaten a row.
            if reader.line_num > line and any(
                "\n" in cell and cell.count(separator) >= len(cells) - 1 > -1 for cell in cells
            ):
                raise csv.Error
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"In {source}, a cell on line {line} does not end. Check for a quote that is not "
            f"closed, or a wrong {ref('separator')}."
        ) from None
