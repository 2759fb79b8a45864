"""Candidate pairs: their order, and which of them can still be picked.

A candidate is a record of `labeling`, `a`, `b`, `score` and `margin`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import borrowing_kernel, helper, inlined

Candidates: TypeAlias = NDArray[np.void]


@inlined
def beats(first: Any, second: Any) -> Any:
    """Higher score, then higher margin, then earlier in the order of `transform`'s columns."""
    if first["score"] != second["score"]:
        return first["score"] > second["score"]
    if first["margin"] != second["margin"]:
        return first["margin"] > second["margin"]
    return _position(first) < _position(second)


@inlined
def _position(candidate: Any) -> Any:
    a, b = np.int64(candidate["a"]), np.int64(candidate["b"])
    return a << 32 | b if a > b else b << 32 | a


@borrowing_kernel
def scatter_by_labeling(
    candidates: Candidates, cursors: NDArray[np.int64], grouped: Candidates
) -> None:
    """Copy each candidate to its labeling's cursor in `grouped`, and advance that cursor."""
    for index in range(len(candidates)):
        labeling = candidates[index]["labeling"]
        grouped[cursors[labeling]] = candidates[index]
        cursors[labeling] += 1


@borrowing_kernel
def prune(
    grouped: Candidates,
    bounds: NDArray[np.int64],
    wanted: int,
    most_uses: int,
    disjoint: bool,
    final: bool,
    cutoffs: Candidates,
    uses: NDArray[np.int32],
    kept: Candidates,
) -> int:
    """Write to `kept`, best first within each labeling, the candidates that can still be picked.

    A labeling's list ends at its `wanted`-th pair (disjoint pair, if `disjoint`), which becomes
    its cutoff. A pair outside the best `most_uses` of either of its columns goes too, and when
    `final`, every pair that overlaps a picked one. `uses` is zeroed scratch, 2 × columns.
    Returns the number kept.
    """
    met, taken = uses[0], uses[1]
    n_kept = 0
    for group in range(len(bounds) - 1):
        start, stop = bounds[group], bounds[group + 1]
        _sort(grouped, start, stop, kept, n_kept)
        picked, end = 0, start
        while end < stop and picked < wanted:
            candidate = grouped[end]
            a, b, labeling = candidate["a"], candidate["b"], candidate["labeling"]
            if beats(cutoffs[labeling], candidate):
                break
            end += 1
            free = not (disjoint and (taken[a] or taken[b]))
            if free or not (final or met[a] >= most_uses or met[b] >= most_uses):
                kept[n_kept] = candidate
                n_kept += 1
            met[a] += 1
            met[b] += 1
            if free:
                taken[a] = taken[b] = 1
                picked += 1
                if picked == wanted:
                    cutoffs[labeling] = candidate
        for index in range(start, end):
            a, b = grouped[index]["a"], grouped[index]["b"]
            met[a] = met[b] = taken[a] = taken[b] = 0
    return n_kept


@helper
def _sort(items: Candidates, start: int, stop: int, spare: Candidates, offset: int) -> None:
    """Merge sort `items[start:stop]`, best first. A run that is already in order costs little."""
    width = 1
    while width < stop - start:
        for low in range(start, stop - width, 2 * width):
            right, high = low + width, min(low + 2 * width, stop)
            if not beats(items[right], items[right - 1]):
                continue
            for index in range(width):
                spare[offset + index] = items[low + index]
            left, out = offset, low
            while out < right:
                if right < high and beats(items[right], spare[left]):
                    items[out] = items[right]
                    right += 1
                else:
                    items[out] = spare[left]
                    left += 1
                out += 1
        width *= 2
