"""Checks on option values, and the wording that error messages share."""

import difflib
import os
from collections.abc import Collection, Iterable
from numbers import Integral
from typing import TypeAlias, TypeVar

import numpy as np

from polars_tsp.errors import LimitError, OptionError

FilePath: TypeAlias = str | os.PathLike[str]
Choice = TypeVar("Choice", bound=str)


def whole_number(name: str, value: object, *, least: int, limit: int | None = None) -> int:
    """Return `value` as an int; `limit` is a stated limit of the product."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if limit is not None and int(value) > limit:
        raise LimitError(f"{name}={int(value):,} is past the limit of {limit:,}. Lower it.")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[Choice]) -> Choice:
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    allowed = listing(choices, most=len(choices))
    raise OptionError(
        f"{name} must be one of {allowed}, not {value!r}.{did_you_mean(str(value), choices)}"
    )


def path_text(path: object, what: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"{what} must be the path of a file, not {type(path).__name__}.")
    return os.fsdecode(path)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known names; else nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    wanted = name.strip().casefold()
    near = [wanted] if wanted in by_folded else difflib.get_close_matches(wanted, by_folded)
    return f" Did you mean {' or '.join(repr(by_folded[n]) for n in near)}?" if near else ""


def listing(items: Iterable[object], *, most: int = 8) -> str:
    """The first few items, quoted, and how many more there are."""
    items = list(items)
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
