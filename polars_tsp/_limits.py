"""The stated limits, and the refusal of work that cannot fit in memory."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from polars_tsp.errors import LimitError, ref

MAX_ROWS = 1_000_000
MAX_FEATURES = 1_000_000
MAX_K = 1_000_000
MAX_NPERM = 1_000_000
MAX_CLASSES = 1_000
MAX_THREADS = 4_096

# Asking the system costs more than work this small can lose.
_ALWAYS_FITS = 32 * 2**20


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
    if needed > _ALWAYS_FITS and needed > (free := free_memory()):
        raise LimitError(
            f"{work} needs about {needed / 1e9:,.2f} GB of memory, and {free / 1e9:,.2f} GB "
            f"is free. {remedy}"
        )


def free_memory() -> int:
    """Bytes that this process can still take, under `ulimit` and container or job caps too."""
    return max(0, min([int(psutil.virtual_memory().available), *_room_under_caps()]))


def _room_under_caps() -> Iterator[int]:
    if sys.platform != "linux":
        return
    process = psutil.Process()
    used = process.memory_info()
    for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        cap = process.rlimit(resource)[0]
        if cap != psutil.RLIM_INFINITY:
            yield cap - taken
    for cap_file in _cgroup_cap_files():
        if cap_file.is_file() and (text := cap_file.read_text().strip()).isdigit():
            yield int(text) - used.rss


def _cgroup_cap_files() -> Iterator[Path]:
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        # A job's cap may sit on any ancestor of its group.
        for folder in (inner := Path(group.lstrip("/")), *inner.parents):
            if not controllers:
                yield Path("/sys/fs/cgroup", folder, "memory.max")
            elif "memory" in controllers.split(","):
                yield Path("/sys/fs/cgroup/memory", folder, "memory.limit_in_bytes")
