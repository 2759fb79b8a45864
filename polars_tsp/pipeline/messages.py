"""Warnings and errors as single lines."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from polars_tsp.errors import Mention, Message, TspError, TspWarning
from polars_tsp.report.text import printable

ERROR, WARNING = "Error: ", "Warning: "
EXPECTED = (TspError, MemoryError, OSError)
"""The exceptions that are no fault of ours, and need no traceback."""

Spell = Callable[[Mention], str]


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def in_words(problem: object, spell: Spell | None = None) -> str:
    if isinstance(problem, MemoryError):
        return "Ran out of memory. Use a smaller table, or a larger machine."
    return problem.worded(spell) if spell and isinstance(problem, Message) else str(problem)


@contextmanager
def warnings_as_lines(write: Callable[[str], None], spell: Spell | None = None) -> Iterator[None]:
    """Show each distinct warning once, without Python's file name and source line."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if (text := in_words(message, spell)) not in shown:
            shown.add(text)
            write(WARNING + text)

    with warnings.catch_warnings():
        warnings.simplefilter("always", TspWarning)
        warnings.showwarning = show
        yield
