"""Every public call and command on tables of four shapes, the least efficient first.

A call is expected to take what it takes on the small table, plus its work at the best rate that
any call of its kind reaches on any table. The figure is its time over that.
"""

import io
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from benchmarks import tables
from benchmarks.calls import Call, calls
from benchmarks.measure import Row, show_ratio, show_time, timed_once
from polars_tsp import TspError, TspWarning

SHAPES = {
    "small": lambda: tables.planted(tables.noise(40, 60)),
    "tall": lambda: tables.planted(tables.noise(3_000, 40)),
    "wide": lambda: tables.planted(tables.noise(60, 4_000)),
    "sparse": lambda: tables.planted(tables.sparse_counts(600, 600)),
}


def survey() -> Iterator[Row]:
    timings: list[tuple[str, Call, float]] = []
    for shape, build in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore", TspWarning)
            for call in calls(build(), Path(folder)):
                try:
                    timings.append((shape, call, _seconds(call)))
                except TspError as error:
                    yield Row(f"{call.name}, {shape}", "REFUSED", str(error), *"–––")
    fixed = {call.name: seconds for shape, call, seconds in timings if shape == "small"}
    large = [timing for timing in timings if timing[0] != "small"]
    rates = {
        call.kind: min(
            seconds / other.work for _, other, seconds in large if other.kind == call.kind
        )
        for _, call, _ in large
    }
    expected = [fixed.get(call.name, 0) + call.work * rates[call.kind] for _, call, _ in large]
    ranked = sorted(zip(large, expected, strict=True), key=lambda each: each[1] / each[0][2])
    for (shape, call, seconds), usual in ranked:
        against = f"{show_time(usual)}, of which {show_time(fixed.get(call.name, 0))} if small"
        yield Row(
            f"{call.name}, {shape}", show_time(seconds), against, show_ratio(seconds / usual), *"––"
        )


def _seconds(call: Call) -> float:
    """The quicker of two runs, as the first may compile."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        return min(timed_once(call.run).seconds for _ in range(1 + call.in_process))
