"""Checks on option values, and the wording that error messages share."""

import difflib
import math
import os
from collections import Counter
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import TypeAlias, TypeVar, cast

import numpy as np

from polars_tsp._core.errors import LimitError, OptionError, ref

FilePath: TypeAlias = str | os.PathLike[str]
Choice = TypeVar("Choice", bound=str)


def must_be(name: str, what: str, value: object, hint: str = "") -> OptionError:
    return OptionError(f"{ref(name, bare=True)} must be {what}, not {value!r}.{hint}")


def whole_number(name: str, value: object, *, least: int, limit: int | None = None) -> int:
    """Return `value` as an int; `limit` is a stated limit of the product."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise must_be(name, f"a whole number of at least {least}", value)
    if limit is not None and int(value) > limit:
        raise LimitError(f"{ref(name, int(value))} is past the limit of {limit:,}. Lower it.")
    return int(value)


def real_number(name: str, value: object, *, zero: bool = False, most: float = math.inf) -> float:
    """A finite number above 0, or from `zero` on."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and (number >= 0 if zero else number > 0) and number <= most):
        upper = f" and at most {most}" * (most < math.inf)
        raise must_be(name, f"a number {'of at least' if zero else 'above'} 0{upper}", value)
    return number


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise must_be(name, "text", value)
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise must_be(name, "True or False", value)
    return bool(value)


def one_of(name: str, value: object, choices: Collection[Choice]) -> Choice:
    if isinstance(value, str) and value in choices:
        return cast(Choice, str(value))
    allowed = listing(choices, most=len(choices))
    raise must_be(name, f"one of {allowed}", value, did_you_mean(str(value), choices))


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


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]
