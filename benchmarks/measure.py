"""Time, peak memory, and the rows of the printed table."""

import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

Answer = TypeVar("Answer")

_REPEATS, _LEAST_SECONDS = 5, 0.2
_SETTLING_SECONDS = 0.3  # The threads of the library before may still spin.


@dataclass(frozen=True)
class Timed(Generic[Answer]):
    seconds: float
    answer: Answer


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    against: str
    figure: str
    target: str
    verdict: str

    def __str__(self) -> str:
        return f"| {' | '.join(vars(self).values())} |"


def timed(call: Callable[[], Answer], patience: float = 10.0) -> Timed[Answer]:
    """The median of five warm calls, or more short ones. One over `patience` is not repeated."""
    time.sleep(_SETTLING_SECONDS)
    call()
    runs = [timed_once(call)]
    repeats = max(_REPEATS, int(_LEAST_SECONDS / runs[0].seconds))
    while len(runs) < repeats and runs[0].seconds < patience:
        runs.append(timed_once(call))
    return Timed(statistics.median(run.seconds for run in runs), runs[0].answer)


def timed_once(call: Callable[[], Answer]) -> Timed[Answer]:
    start = time.perf_counter()
    answer = call()
    return Timed(time.perf_counter() - start, answer)


def measured_alone(work: Callable[..., Answer], *arguments: Any) -> tuple[Answer, float]:
    """What `work` gives in a new process, and that process's peak resident gigabytes, on Linux."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_peak_after, work, *arguments).result()


def _peak_after(work: Callable[..., Answer], *arguments: Any) -> tuple[Answer, float]:
    answer = work(*arguments)
    # Unlike getrusage, this does not start from the parent's peak.
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return answer, int(kibibytes) * 1024 / 1e9


def show_time(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def show_ratio(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.2f}×"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
