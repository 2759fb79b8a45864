"""Print how far our results are from R's: `python -m parity.table [TABLE --target NAME]`."""

import argparse
import contextlib
import importlib
import io
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import polars as pl
import pytest

from parity import live, own_table, r
from polars_tsp import TspError
from polars_tsp.data.options import Task
from polars_tsp.io import read_table

_FOLDER = Path(__file__).parent
_RECORDED_WITH = {
    "praznik": "praznik 13.0.0",
    "corelearn": "CORElearn 1.57.3.1",
    "switchbox": "switchBox 1.43.0",
}
_LAST_STEP_RECORDED_WITH = dict.fromkeys(
    ("permuteRelief", "chain"), "AppliedPredictiveModeling 1.1-7"
)
_LIVE = (
    ("praznik", "tspTransform"),
    ("CORElearn", None),
    ("AppliedPredictiveModeling", None),
    ("switchBox", None),
)


@dataclass(frozen=True)
class Row:
    function: str
    package: str
    source: str
    gaps: list[float]
    """The largest difference of each case."""

    def cells(self) -> list[str]:
        worst = live.largest(self.gaps)
        verdict = "" if worst <= live.TOLERANCE else "  DIFFERS"
        return [
            self.function,
            self.package,
            self.source,
            f"{len(self.gaps)}",
            f"{worst:.1e}{verdict}",
        ]


def main(arguments: list[str] | None = None) -> int:
    """The exit status: 0 if all agree, 1 for a difference, 2 if nothing could be compared."""
    options = _parse(arguments)
    notes: list[str] = []
    tests_pass = True
    if options.table is None:
        rows = list(recorded_rows())
        tests_pass = run_live_tests()
        rows += [
            Row(function, _installed(package), "live", gaps)
            for (function, package), gaps in live.SEEN.items()
        ]
        notes += [f"Not live: {why}." for need in _LIVE if (why := r.why_absent(*need))]
    else:
        try:
            frame = read_table(options.table, target=options.target)
            rows = list(own_rows(own_table.prepare(frame, options.target, options.task), notes))
        except TspError as error:
            print(error, file=sys.stderr)
            return 2
    print(layout(rows), *notes, sep="\n")
    if not rows:
        return 2
    agree = all(live.largest(row.gaps) <= live.TOLERANCE for row in rows)
    return 0 if agree and tests_pass else 1


def recorded_rows() -> Iterator[Row]:
    for path in sorted(_FOLDER.glob("*_cases.py")):
        module = importlib.import_module(f"parity.{path.stem}")
        gaps = defaultdict(list)
        for case in module.CASES:
            gaps[case["function"]].append(live.largest(module.differences(case)))
        package = _RECORDED_WITH[path.stem.removesuffix("_cases")]
        for function, found in gaps.items():
            yield Row(function, _LAST_STEP_RECORDED_WITH.get(function, package), "recorded", found)


def run_live_tests() -> bool:
    """Run them in this process, so that they fill `live.SEEN`. Only failure prints their report."""
    report = io.StringIO()
    with contextlib.redirect_stdout(report):
        status = pytest.main(
            ["-q", "--tb=short", *map(str, sorted(_FOLDER.glob("test_live_*.py")))]
        )
    if status != pytest.ExitCode.OK:
        print(report.getvalue(), file=sys.stderr)
    return status == pytest.ExitCode.OK


def own_rows(table: pl.DataFrame, notes: list[str]) -> Iterator[Row]:
    """The comparisons that can run on a prepared table; `notes` gains why the others cannot."""
    notes.append(f"The table has {_shape(table)} (rows with a target × features).")
    notes.append(
        "Both sides took the target as amounts."
        if table[own_table.TARGET].dtype.is_float()
        else "Both sides took the target as classes, a factor in R. If it is numeric in your own R "
        "call, pass --task regression here, and task to polars_tsp."
    )
    notes.append(
        "Where features tie in a selector, R's pick was given precedence. Left alone, polars_tsp "
        "takes the earlier column, and later picks can then differ."
    )
    for comparison in own_table.plan(table):
        function, part = comparison.function, comparison.part
        reasons = [why for need in comparison.needs if (why := r.why_absent(*need))]
        if part.width <= comparison.least_features:
            reasons.append("too few features are of a kind that both sides take")
        if reasons:
            notes.append(f"{function} was not compared: {reasons[0]}.")
            continue
        gaps = [live.largest(case(part)) for case in comparison.cases]
        yield Row(function, _installed(comparison.needs[-1][0]), f"live, {_shape(part)}", gaps)


def layout(rows: list[Row]) -> str:
    lines = [["Function", "R package", "Source", "Cases", "Largest difference"]]
    lines += [row.cells() for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m parity.table", description=__doc__)
    parser.add_argument("table", nargs="?", type=Path, help="your own table, with samples in rows")
    parser.add_argument("--target", help="the table's column of classes or amounts")
    parser.add_argument("--task", choices=get_args(Task), help="where the target leaves it open")
    options = parser.parse_args(arguments)
    if (options.table is None) != (options.target is None):
        parser.error("a table and --target go together")
    return options


def _installed(package: str) -> str:
    return f"{package} {r.version(package)}"


def _shape(table: pl.DataFrame) -> str:
    return f"{table.height:,} × {table.width - 1:,}"


if __name__ == "__main__":
    sys.exit(main())
