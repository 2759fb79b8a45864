"""The one place that holds numba's options.

numba keys its cache on a kernel's own file. After editing a helper that another file's kernel
calls, delete `_kernels/__pycache__`.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from polars_tsp._parallel import someone_is_watching

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: the order and rounding of sums decide ties.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, into numba's cache."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder is writable: compile in each process instead.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function that only kernels call. It has no Python entry point, so it compiles faster."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A small helper in a hot loop, which LLVM always folds into its caller."""
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    )


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait of a first call, once a process."""

    given = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith(__package__)
        if ours and not self.given and someone_is_watching():
            self.given = True
            print("Compiling kernels for this CPU; later runs reuse them.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """Nothing to add: the call's own output follows."""


event.register("numba:compile", _CompileNotice())
