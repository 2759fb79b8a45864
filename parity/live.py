"""How results are compared with R's, and where live comparisons leave their differences.

A live test is in a file `test_live_*.py`, calls `r.require`, and ends each case in `check`:

    check("miScores", "praznik", differences(ours, theirs))

`python -m parity.table` runs those files and prints what `check` has seen.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

TOLERANCE = 1e-9

SEEN: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
"""(R function, R package) → the largest difference of each case."""

_NO_VALID_SPLIT = -1e308


def check(function: str, package: str, gaps: Iterable[float]) -> None:
    """Note one case for the parity table, and fail if any of its `gaps` is past the tolerance."""
    worst = largest(gaps)
    SEEN[function, package].append(worst)
    assert worst <= TOLERANCE, f"{function} differs from {package}'s by {worst:.3g}"


def largest(gaps: Iterable[float]) -> float:
    """The largest gap. NaN, which `max` can overlook, counts as infinite."""
    return max((math.inf if math.isnan(gap) else gap for gap in gaps), default=0.0)


def differences(
    ours: Mapping[str, float | None], theirs: Mapping[str, float | None]
) -> list[float]:
    """The gap under each name; infinite unless both have the same names in the same order."""
    if list(ours) != list(theirs):
        return [math.inf]
    return [difference(ours[name], theirs[name]) for name in theirs]


def difference(ours: float | None, theirs: float | None) -> float:
    """The gap between two numbers. R's NaN, Inf and −1.8e308 equal our null, and only that."""
    if theirs is None or not math.isfinite(theirs) or theirs < _NO_VALID_SPLIT:
        return 0.0 if ours is None else math.inf
    return math.inf if ours is None else abs(ours - theirs)
