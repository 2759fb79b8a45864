"""What the reader is asked for, and what it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from polars_tsp._checks import FilePath, flag, one_of, path_text
from polars_tsp.errors import OptionError, warn

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
_SEPARATOR_WORDS = {word: mark for mark, word in SEPARATORS.items()} | {"\\t": "\t"}


@dataclass(frozen=True)
class Layout:
    """The options of `read_table`, checked and kept as plain values that JSON can hold.

    >>> Layout(target="class", exclude="age", separator="tab").exclude
    ('age',)
    """

    target: str | None = None
    id: str | None = None
    features_in_rows: bool = False
    labels: FilePath | None = None
    exclude: Sequence[str] | None = None
    classes: Sequence[str | float] | None = None
    strata: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        for option in ("target", "id", "strata", "sheet"):
            if not isinstance(value := getattr(self, option), str | None):
                raise OptionError(f"`{option}` must be a name, not {value!r}.")
        if self.decimal is not None:
            one_of("`decimal`", self.decimal, (".", ","))
        plain = {
            "features_in_rows": flag("`features_in_rows`", self.features_in_rows),
            "labels": None if self.labels is None else path_text(self.labels, "`labels`"),
            "exclude": _names(self.exclude, "exclude"),
            "classes": _names(self.classes, "classes"),
            "separator": _separator(self.separator),
        }
        for option, value in plain.items():
            object.__setattr__(self, option, value)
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
            f"`separator` must be one character or one of {', '.join(SEPARATORS.values())}, "
            f"not {given!r}."
        )
    return mark
