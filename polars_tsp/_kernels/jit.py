"""The one place that holds numba's options."""

import inspect
import sys
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from polars_tsp._core.parallel import someone_is_watching
from polars_tsp._kernels.compilers import HelperCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: the order and rounding of sums decide ties.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {**_OPTIONS, "pipeline_class": HelperCompiler}


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, into numba's cache."""
    return _cached(function, _OPTIONS)


def borrowing_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, so it and its helpers skip counting array references."""
    return _cached(function, {**_OPTIONS, "_nrt": False})


def helper(function: Function, *, inline: bool = False) -> Function:
    """A function that only kernels call. Unlike `njit`, this compiles it once for all constants."""
    return cast(Function, register_jitable(**_HELPER_OPTIONS, forceinline=inline)(function))


def inlined(function: Function) -> Function:
    """A small helper in a hot loop, which LLVM always folds into its caller."""
    return helper(function, inline=True)


def implements(
    generic: Callable[..., Any], kind: type, *, inline: bool = True
) -> Callable[[Function], Function]:
    """In kernels, `generic` is this function wherever its first argument is a tuple of `kind`."""

    def register(function: Function) -> Function:
        @wraps(function)
        def choose(first: Any, *_: Any) -> Function | None:
            return function if getattr(first, "instance_class", None) is kind else None

        overload(generic, jit_options={**_HELPER_OPTIONS, "forceinline": inline})(choose)
        return function

    return register


def _cached(function: Function, options: dict[str, object]) -> Function:
    # numba notices a change to the kernel's own file only. The name keys the cache, so a
    # checksum in it also retires kernels whose helpers, in its folder or this, have changed.
    function.__qualname__ += f"_{_checksum(Path(inspect.getfile(function)).parent):08x}"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable: compile in each process instead.
        return cast(Function, numba.njit(**options)(function))


@cache
def _checksum(folder: Path) -> int:
    sources = {*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")}
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(sources)))


def is_cached(compiled: Any) -> bool:
    """Whether a kernel keeps its code for other processes."""
    return compiled.stats.cache_path is not None


def on_first_compile(action: Callable[[], object]) -> AbstractContextManager[object]:
    """Within this, take `action` as the first of our kernels starts to compile."""
    listening: AbstractContextManager[object] = event.install_listener(
        "numba:compile", _FirstCompile(action)
    )
    return listening


class _FirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, action: Callable[[], object]) -> None:
        self._waiting = [action]

    def on_start(self, compilation: Any) -> None:
        # It hears of all compiling in the process, also of functions that have no module.
        module = inspect.getmodule(getattr(compilation.data["dispatcher"], "py_func", None))
        if self._waiting and module is not None and module.__name__.startswith(__package__):
            self._waiting.pop()()

    def on_end(self, compilation: Any) -> None:
        """Only the start matters."""


def _explain_wait() -> None:
    if someone_is_watching():
        print("Compiling kernels for this CPU; later runs reuse them.", file=sys.stderr)


event.register("numba:compile", _FirstCompile(_explain_wait))
