"""The stated limits, and the refusal of work that cannot fit in memory."""

import ctypes
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl
import psutil

from polars_tsp._core.errors import LimitError, ref

MAX_ROWS = 1_000_000
MAX_FEATURES = 1_000_000
MAX_K = 1_000_000
MAX_NPERM = 1_000_000
MAX_CLASSES = 1_000
MAX_THREADS = 4_096

# Asking the system costs more than work this small can lose.
_ALWAYS_FITS = 32 * 2**20
# What ulimit counts beside our arrays. polars and LLVM abort the process if they cannot get it.
_RUNTIME, _A_THREAD, _COMPILER = 80 * 2**20, 20 * 2**20, 190 * 2**20
_AN_ARENA = 64 * 2**20
_M_ARENA_MAX = -8


def require_shape(n_rows: int, n_features: int) -> None:
    if n_rows > MAX_ROWS:
        raise LimitError(f"{n_rows:,} rows are past the limit of {MAX_ROWS:,}. Take a sample.")
    if n_features > MAX_FEATURES:
        raise LimitError(
            f"{n_features:,} features are past the limit of {MAX_FEATURES:,}. "
            f"Choose fewer with {ref('features')}."
        )


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Refuse `work` (a noun phrase) before it starts if it needs more bytes than are free."""
    if (needed > _ALWAYS_FITS or _ulimits()) and needed >= (room := free_memory()):
        needed, free = needed - min(room, 0), max(room, 0)
        raise LimitError(
            f"{work} needs about {max(needed / 1e9, 0.01):,.2f} GB of memory, and "
            f"{free / 1e9:,.2f} GB is free{' under ulimit' * bool(_ulimits())}. {remedy}"
            + " Calling polars_tsp.limit_malloc_arenas() first frees more."
            * _threads_reserve_arenas()
        )


def require_room_to_start() -> None:
    """Refuse a cap under which even `require_memory`, which starts polars' threads, would die."""
    for name, cap in _ulimits().items():
        used = getattr(psutil.Process().memory_info(), name)
        if cap - used < _RUNTIME + 2 * _A_THREAD:
            raise LimitError(
                f"Starting needs about {(used + _RUNTIME + _A_THREAD + _COMPILER) / 1e9:.2f} GB of "
                f"memory, and ulimit allows {cap / 1e9:.2f} GB. Raise that limit."
            )


def free_memory() -> int:
    """Bytes that this process can still take, under `ulimit` and container or job caps too.

    It is negative where a cap leaves too little for the libraries alone.
    """
    return min([int(psutil.virtual_memory().available), *_room_under_caps()])


def limit_malloc_arenas() -> None:
    """Under `ulimit -v`, keep glibc from reserving 64 MB of address space for each new thread.

    This changes the whole process and its children, so no other function calls it. Call it at the
    start of your program, before polars starts its threads. Without such a cap it does nothing.
    """
    if "vms" in _ulimits() and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
        os.environ["MALLOC_ARENA_MAX"] = "1"


def _threads_reserve_arenas() -> bool:
    return "vms" in _ulimits() and os.environ.get("MALLOC_ARENA_MAX") != "1"


def _ulimits() -> dict[str, int]:
    """The caps that are set, by psutil's name for what they count."""
    if sys.platform != "linux":
        return {}
    import resource

    kinds = {"vms": resource.RLIMIT_AS, "data": resource.RLIMIT_DATA}
    caps = {name: resource.getrlimit(kind)[0] for name, kind in kinds.items()}
    return {name: cap for name, cap in caps.items() if cap != resource.RLIM_INFINITY}


def _room_under_caps() -> Iterator[int]:
    if sys.platform != "linux":
        return
    n_threads = pl.thread_pool_size()  # This starts them, so that they are counted.
    used = psutil.Process().memory_info()
    for name, cap in _ulimits().items():
        reserved = _RUNTIME + _A_THREAD * n_threads
        if name == "vms":
            reserved += _COMPILER * ("numba" not in sys.modules)
            reserved += _AN_ARENA * n_threads * _threads_reserve_arenas()
        yield cap - getattr(used, name) - reserved
    for cap_file in _cgroup_cap_files():
        if (text := cap_file.read_text().strip()).isdigit():
            yield int(text) - used.rss


@cache
def _cgroup_cap_files() -> list[Path]:
    membership, files = Path("/proc/self/cgroup"), []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        # A job's cap may sit on any ancestor of its group.
        for folder in (inner := Path(group.lstrip("/")), *inner.parents):
            if not controllers:
                files.append(Path("/sys/fs/cgroup", folder, "memory.max"))
            elif "memory" in controllers.split(","):
                files.append(Path("/sys/fs/cgroup/memory", folder, "memory.limit_in_bytes"))
    return [file for file in files if file.is_file()]
