"""What the reader is asked for, and the notes that it takes."""

import codecs
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias, cast

from polars_tsp._core.checks import FilePath, must_be, one_of, path_text
from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp._core.options import option
from polars_tsp.data.options import EventColumns, Positive, ValueOptions

Collapse: TypeAlias = Literal["sum", "mean", "highest"]

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
_SEPARATOR_WORDS = {word: mark for mark, word in SEPARATORS.items()} | {"\\t": "\t"}


def _names(name: str, given: object) -> tuple[str, ...] | None:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str | int | float) for each in names):
        raise must_be(name, "a name or a list of names", given)
    return tuple(dict.fromkeys(map(str, names))) or None


def _separator(name: str, given: object) -> str:
    mark = _SEPARATOR_WORDS.get(str(given).lower(), str(given))
    if len(mark) != 1 or mark in '"\r\n':
        raise must_be(name, f"one character or one of {', '.join(SEPARATORS.values())}", given)
    return mark


def _encoding(name: str, given: str) -> str:
    try:
        codecs.lookup(given)
        "".encode(given)
    except (LookupError, TypeError, ValueError):
        raise must_be(name, "the name of an encoding, such as cp1252 or utf-16", given) from None
    return given


def _sheets(name: str, given: Any) -> str | list[str] | None:
    several = isinstance(given, list | tuple)
    paths = [path_text(path, ref(name)) for path in (given if several else [given])]
    return paths if len(paths) > 1 else next(iter(paths), None)


def units_of_tables(name: str, given: Any) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(
        one_of(name, u, choices=("ct", "expression")) for u in (given if several else [given])
    )


def _list(help: str) -> Any:
    return option(None, help, kind=list[str], check=_names)


@dataclass(frozen=True, kw_only=True)
class Layout(Positive, EventColumns, ValueOptions):
    """The options of `read_table`, checked and kept as plain values that JSON can hold.

    >>> Layout(target="class", exclude="age", separator="tab").exclude
    ('age',)
    """

    target: str | None = option(None, "The column of classes or amounts.")
    id: str | None = option(None, "The column of sample ids, or of feature names if in rows.")
    features_in_rows: bool = option(False, "The file has a row a gene and a column a sample.")
    labels: FilePath | Sequence[FilePath] | None = option(
        None, "A sample sheet, joined by id, or one for each table.", kind=Path, check=_sheets
    )
    exclude: Sequence[str] | None = _list("Columns to leave out.")
    classes: Sequence[str | float] | None = _list("Keep only the samples of these classes.")
    strata: Sequence[str] | None = _list(
        "The columns of batches, or the patient of paired samples."
    )
    covariates: Sequence[str] | None = _list("Columns to adjust for, such as age.")
    groups: str | None = option(None, "The column of the patient behind several samples.")
    table_units: Sequence[str] | None = option(
        None, "ct or expression, for each of several tables.", kind=list[str], check=units_of_tables
    )
    measure: str | None = option(None, "Which of a sample's several columns to read.")
    gene_map: FilePath | None = option(
        None,
        "A table of probes and their genes.",
        kind=Path,
        check=lambda name, given: path_text(given, ref(name)),
    )
    collapse: Collapse | None = option(None, "How to merge features of one name.")
    missing: Sequence[str] | None = _list("More words or numbers that mean missing.")
    missing_as_zero: bool = option(False, "Read missing measurements as 0.")
    sheet: str | None = option(None, "The sheet of a workbook.")
    separator: str | None = option(None, "One character, or a word such as tab.", check=_separator)
    decimal: Literal[".", ","] | None = option(None, "The decimal mark.")
    encoding: str | None = option(None, "Of text that is not UTF-8, as cp1252.", check=_encoding)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.units is not None and self.table_units:
            raise OptionError(f"Give {ref('units')} or {ref('table_units')}, not both.")
        if self.units == "ct" and self.missing_as_zero:
            raise OptionError(
                f"With {ref('units', 'ct')}, 0 is the highest level, not the lowest. "
                f"Drop {ref('missing_as_zero')}."
            )
        # A patient may be the id, the stratum and the group at once.
        named = [("id", self.id), *self.roles, *(("exclude", name) for name in self.exclude or ())]
        first: dict[str, str] = {}
        for role, name in named:
            other = role if name is None else first.setdefault(name, role)
            if other != role and not {other, role} <= {"id", "strata", "groups"}:
                raise OptionError(
                    f"{name!r} is given as both {ref(other)} and {ref(role)}. Choose one."
                )

    @property
    def sheets(self) -> list[str]:
        """The paths of `labels`."""
        several = isinstance(self.labels, list)
        return [str(path) for path in cast(Any, self.labels if several else [self.labels]) if path]

    @property
    def roles(self) -> list[tuple[str, str]]:
        """The option and the name of the target and of each design column."""
        given = {
            "target": self.target,
            "last_follow_up": self.last_follow_up,
            "censored" if self.censored else "event": self.event,
            "strata": self.strata,
            "covariates": self.covariates,
            "groups": self.groups,
        }
        return [
            (role, name)
            for role, names in given.items()
            for name in ([names] if isinstance(names, str) else names or ())
        ]


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a file beside its layout."""

    needed: Collection[str] | None = None
    """A signature's genes. Faults in the others do not count."""
    trained: ValueOptions | None = None
    """What of AnnData that signature was learnt on."""
    named: Collection[str] = ()
    """The rows and columns that the user names, which are never left out unasked."""
    known: Collection[str] = ()
    """The cells of its sample sheet."""

    lacking: Counter[tuple[str, str]] | None = None
    """For a stack of files: an option and a name → how many of them lack it."""

    def excuses(self, option: str, name: str) -> bool:
        """Count a name that this file lacks, if another file of a stack may have it."""
        if self.lacking is not None:
            self.lacking[option, name] += 1
        return self.lacking is not None

    def names(self, name: str) -> bool:
        return _folded(name) in self._named

    @cached_property
    def _named(self) -> set[str]:
        """There may be thousands, and a question for each row of the file."""
        folded = {_folded(name) for name in self.named}
        return (folded | {name.removeprefix("#") for name in folded}) - {""}


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


class Notes:
    """The reader's notes, as they are gathered."""

    def __init__(self) -> None:
        self.all: list[Note] = []
        self._missing: Counter[str] = Counter()

    def add(self, code: str, fact: str) -> None:
        self.all.append(Note(f"read.{code}", "info", fact))

    def warn(self, code: str, fact: str, advice: str = "") -> None:
        """Note a loss or change of data that the user did not ask for."""
        self.all.append(warning(f"read.{code}", fact, advice))

    def count_missing(self, words: Iterable[str]) -> None:
        self._missing.update(words)

    def note_missing(self, where: str) -> None:
        """Warn of the words that were counted since the last call."""
        if self._missing:
            counts = ", ".join(f"{word!r} ({n:,})" for word, n in sorted(self._missing.items()))
            self.warn("missing_words", f"Read these cells of {where} as missing: {counts}.")
            self._missing.clear()
