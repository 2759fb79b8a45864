"""Matching the names that people type with the names in a file."""

import re
from collections.abc import Sequence

from polars_tsp._checks import did_you_mean, listing
from polars_tsp.errors import InputError, ref

ID_NAMES = ("sampleid", "sample", "samplename", "id", "samples")

_PUNCTUATION = re.compile(r"[\s_.#-]+")


def folded(name: str) -> str:
    """The name without case, spaces or the marks that stand for spaces."""
    return _PUNCTUATION.sub("", name).casefold()


def find_name(names: Sequence[str], wanted: str | None) -> int | None:
    """The position of `wanted`, or else of the one name that differs only in case or spaces."""
    if wanted is None:
        return None
    if wanted in names:
        return names.index(wanted)
    key = "".join(wanted.split()).casefold()
    near = [p for p, name in enumerate(names) if "".join(name.split()).casefold() == key]
    return near[0] if len(near) == 1 else None


def unknown_name(source: str, wanted: str, option: str, names: Sequence[str]) -> InputError:
    hint = did_you_mean(wanted, names) or f" It has {listing(filter(None, names))}."
    return InputError(f"{source} has no {wanted!r} (given as {ref(option)}).{hint}")
