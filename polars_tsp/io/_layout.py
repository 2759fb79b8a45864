"""What the reader is asked for, and what it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl

from polars_tsp._checks import FilePath, path_text
from polars_tsp._options import Options, option
from polars_tsp.errors import OptionError, ref, warn

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
_SEPARATOR_WORDS = {word: mark for mark, word in SEPARATORS.items()} | {"\\t": "\t"}


def _list_option(help: str) -> Any:
    return option(None, help, kind=list[str], check=lambda name, given: _names(given, name))


@dataclass(frozen=True)
class Layout(Options):
    """The options of `read_table`.

    >>> Layout(target="class", exclude="age", separator="tab").exclude
    ('age',)
    """

    target: str | None = option(None, "The column of classes or amounts.")
    id: str | None = option(None, "The column of sample ids, if it is not found.")
    features_in_rows: bool = option(False, "Each row is a gene, and each column a sample.")
    labels: FilePath | None = option(
        None, "A sample sheet, joined by id.", kind=Path, check=lambda name, p: path_text(p, name)
    )
    exclude: Sequence[str] | None = _list_option("Columns to leave out.")
    classes: Sequence[str | float] | None = _list_option("Keep only these classes.")
    strata: str | None = option(None, "The column of batches.")
    sheet: str | None = option(None, "The sheet of a workbook.")
    separator: str | None = option(
        None, "One character, or a word such as tab.", check=lambda _, mark: _separator(mark)
    )
    decimal: str | None = option(None, "The decimal mark.", kind=Literal[".", ","])

    def __post_init__(self) -> None:
        super().__post_init__()
        self._refuse_shared_roles()

    def _refuse_shared_roles(self) -> None:
        named = [("target", self.target), ("id", self.id), ("strata", self.strata)]
        roles: dict[str, str] = {}
        for role, name in [*named, *(("exclude", name) for name in self.exclude or ())]:
            if name is not None and (other := roles.setdefault(name, role)) != role:
                raise OptionError(f"{name!r} is given as both `{other}` and `{role}`. Choose one.")


@dataclass(frozen=True)
class Loaded:
    """A table with samples in rows, and how it was read."""

    frame: pl.DataFrame
    id: str | None
    """The name of the column of sample ids, if there is one."""
    notes: list[str]
    """Plain sentences on what was read and what was left out."""


class Notes(list[str]):
    """The sentences of `Loaded.notes`, as they are gathered."""

    def warn(self, sentence: str) -> None:
        """Note the loss of data that the user did not ask to drop."""
        self.append(sentence)
        warn(sentence)


def _names(given: object, option: str) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str | int | float) for name in names):
        raise OptionError(f"`{option}` must be a name or a list of names.")
    return tuple(dict.fromkeys(map(str, names))) or None


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    mark = _SEPARATOR_WORDS.get(str(given).lower(), str(given))
    if len(mark) != 1 or mark in '"\r\n':
        raise OptionError(
            f"{ref('separator')} must be one character or one of {', '.join(SEPARATORS.values())}, "
            f"not {given!r}."
        )
    return mark
