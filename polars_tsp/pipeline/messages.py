"""Warnings and errors as single lines."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from polars_tsp.errors import TspWarning
from polars_tsp.report.text import printable

ERROR, WARNING = "Error: ", "Warning: "
OUT_OF_MEMORY = "Ran out of memory. Use a smaller table, or a larger machine."


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


@contextmanager
def warnings_as_lines(reword: Callable[[str], str] = str) -> Iterator[None]:
    """Show each distinct warning once, without Python's file name and source line."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if (text := str(message)) not in shown:
            shown.add(text)
            say(WARNING + reword(text))

    with warnings.catch_warnings():
        warnings.simplefilter("always", TspWarning)
        warnings.showwarning = show
        yield
