"""The errors and the warning that polars_tsp raises. Each names a cause and a remedy."""

import inspect
import json
import secrets
import warnings
from collections.abc import Callable
from typing import NamedTuple

from polars_tsp._core.installation import PACKAGE

_FENCE = f"\0{secrets.token_hex(4)}\0"  # No name or path that a message quotes can hold it.


class Mention(NamedTuple):
    """An option that a message names, with the value that it suggests, if any."""

    option: str
    value: object
    keyword: str
    """How Python writes it."""


def ref(option: str, value: object = None, *, bare: bool = False) -> str:
    """Stands for an option in a message, so that each interface can spell it in its own way.

    >>> error = InputError(f"Pass {ref('depth', 'thin')}, or {ref('exclude')} it.")
    >>> str(error), error.options
    ('Pass depth="thin", or `exclude` it.', ('depth', 'exclude'))
    >>> error.worded(lambda mention: f"--{mention.option} {mention.value or ''}".strip())
    'Pass --depth thin, or --exclude it.'
    """
    shown = f'"{value}"' if isinstance(value, str) else value
    keyword = f"{option}={shown}" if value is not None else option if bare else f"`{option}`"
    return _FENCE + json.dumps([option, value, keyword]) + _FENCE


def plain(message: str) -> str:
    """A message with its options as Python keywords, as notes and reports keep it."""
    return str(Message(message))


class Message(Exception):
    """A text that carries the options that it names."""

    def __init__(self, template: str) -> None:
        self.template = template
        """The text as it was given, to be quoted in another message."""
        super().__init__(self.worded(lambda mention: mention.keyword))

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(json.loads(part)[0] for part in self.template.split(_FENCE)[1::2])

    def renamed(self, **others: str) -> str:
        """The template, for a caller in which other options do the work of those it names.

        >>> plain(InputError(f"Pass {ref('units', 'ct')}.").renamed(units="validation_units"))
        'Pass validation_units="ct".'
        """

        def spell(old: Mention) -> str:
            return ref(others.get(old.option, old.option), old.value, bare=old.keyword[0] != "`")

        return self.worded(spell)

    def worded(self, spell: Callable[[Mention], str]) -> str:
        parts = self.template.split(_FENCE)
        parts[1::2] = [spell(Mention(*json.loads(part))) for part in parts[1::2]]
        return "".join(parts)


class TspError(Message, ValueError):
    """A mistake in the call or its data, as opposed to a fault in polars_tsp."""


class InputError(TspError):
    """The table or file cannot be used as it is."""


class OptionError(TspError):
    """An option is unknown or has a value that is not allowed."""


class LimitError(TspError):
    """The work is past a stated limit or does not fit in memory."""


class TspWarning(Message, UserWarning):
    """The result stands, but something about it deserves a look."""


def warn(message: str) -> str:
    """Issue a `TspWarning` that points at the caller's line, and return its text for the notes."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(str(PACKAGE)):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning := TspWarning(message), stacklevel=level)
    return str(warning)
