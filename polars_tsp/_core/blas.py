"""Keeps BLAS to one thread for a while.

After each product its threads spin for a tenth of a second, on the cores that a search needs.
"""

import sys
from contextlib import ContextDecorator
from functools import cache
from threading import Lock
from typing import Any


class _SerialBlas(ContextDecorator):
    """The user's setting comes back when the last of all callers, on any thread, has left."""

    def __init__(self) -> None:
        self._lock, self._callers, self._before = Lock(), 0, dict[str, tuple[Any, int]]()

    def __enter__(self) -> None:
        with self._lock:
            for library in _libraries("scipy.linalg" in sys.modules):
                if library.filepath not in self._before:
                    self._before[library.filepath] = library, library.num_threads
                    library.set_num_threads(1)
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            while self._before and not self._callers:
                library, threads = self._before.popitem()[1]
                library.set_num_threads(threads)


@cache
def _libraries(with_scipy: bool) -> list[Any]:
    """SciPy brings a BLAS of its own, so the search is made again once that is loaded."""
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


serial_blas = _SerialBlas()
