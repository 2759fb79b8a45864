"""The errors and the warning that polars_tsp raises. Each names a cause and a remedy."""

import inspect
import warnings
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class TspError(ValueError):
    """A mistake in the call or its data, as opposed to a fault in polars_tsp."""


class InputError(TspError):
    """The table or file cannot be used as it is."""


class OptionError(TspError):
    """An option is unknown or has a value that is not allowed."""


class LimitError(TspError):
    """The work is past a stated limit or does not fit in memory."""


class TspWarning(UserWarning):
    """The result stands, but something about it deserves a look."""


def warn(message: str) -> None:
    """Issue a `TspWarning` that points at the caller's line, not at ours."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TspWarning, stacklevel=level)
