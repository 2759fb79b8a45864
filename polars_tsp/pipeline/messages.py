"""Notes, warnings and errors as single lines."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from polars_tsp._core.errors import Mention, Message, TspError, TspWarning
from polars_tsp.report.text import printable

ERROR, WARNING, NOTE = "Error: ", "Warning: ", "Note: "
EXPECTED = (TspError, MemoryError, OSError)
"""The exceptions that are no fault of ours, and need no traceback."""

Spell = Callable[[Mention], str]

_NOTES: ContextVar[list[str]] = ContextVar("notes")


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def remember(notes: Iterable[str]) -> None:
    """For `as_lines` to show, if it is in force."""
    _NOTES.get([]).extend(notes)


def in_words(problem: object, spell: Spell | None = None) -> str:
    if isinstance(problem, MemoryError):
        return "Ran out of memory. Use a smaller table, or a larger machine."
    return problem.worded(spell) if spell and isinstance(problem, Message) else str(problem)


@contextmanager
def as_lines(write: Callable[[str], None], spell: Spell | None = None) -> Iterator[None]:
    """Show each distinct warning once, without Python's file name and source line.

    If all goes well, the notes that were no warnings follow.
    """
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            write(WARNING + in_words(message, spell))

    notes: list[str] = []
    _NOTES.set(notes)
    with warnings.catch_warnings():
        warnings.simplefilter("always", TspWarning)
        warnings.showwarning = show
        yield
    if untold := [note for note in notes if note not in shown]:
        write(NOTE + " ".join(untold))
