"""What a file format declares, and the file that it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from polars_tsp.io.files import read_utf8
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.table import ParsedFile


@dataclass(frozen=True)
class File:
    path: Path
    layout: Layout
    notes: Notes
    hints: Hints

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def text(self) -> bytes:
        """Unpacked, in UTF-8, and with lines that end in LF."""
        return read_utf8(self.path, self.layout.encoding)


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[File], ParsedFile]
    magic: bytes = b""
    """The first bytes of a binary format."""
    start: bytes = b""
    """A pattern for the start of a text format."""
    options: tuple[str, ...] = ()
    """The options of `Layout` that no other format has."""
