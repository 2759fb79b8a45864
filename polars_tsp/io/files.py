"""From a path to a local file and its text."""

import codecs
import gzip
import zlib
from pathlib import Path
from typing import BinaryIO

from polars_tsp._core.checks import FilePath, path_text
from polars_tsp._core.errors import InputError, LimitError, ref
from polars_tsp.io.parse.cells import require_room

_GZIP = b"\x1f\x8b"
_LONGEST_LINE = 64_000_000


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
    raise InputError(f"{text!r} {cause}. Give the path of a file.")


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """A text file, gzipped or not, as UTF-8 whose lines end in LF."""
    with path.open("rb") as file:
        is_gzip = file.read(len(_GZIP)) == _GZIP
        file.seek(0)
        data = _gunzipped(file, path) if is_gzip else path.read_bytes()
    try:
        if not data.isascii() or b"\0" in data:
            require_room(5 * len(data), path.name)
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


def _gunzipped(file: BinaryIO, path: Path) -> bytes:
    """Judge the whole by the share that is read, so that a refusal comes at once."""
    parts: list[bytes] = []
    try:
        with gzip.open(file) as stream:
            while part := stream.read(2**24):
                parts.append(part)
                held, share = sum(map(len, parts)), file.tell() / path.stat().st_size
                require_room(2 * held / share - held, path.name)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(
            f"{path.name} is a gzip file that is cut short or damaged. Copy or download it again."
        ) from None
    return b"".join(parts)
