"""From the class counts of 64 lanes to candidates.

A lane is a pair under a labeling. A cheap vector bound rules out nearly all lanes; the few that
pass get their exact score. Counts are int32 arrays of classes × 64 lanes: `sides[0]` counts the
rows on one side of a ≥ b, `sides[1]` those of a > b, and `totals` the rows with both values.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import borrowing_kernel, helper, inlined
from polars_tsp._kernels.lanes import convert, load, splat, store
from polars_tsp._kernels.search import AT_ONCE, Counts, Lane, Scored, Singles
from polars_tsp._kernels.search.candidates import Candidates, beats


class SearchData(NamedTuple):
    ranks: NDArray[np.int32]
    """Columns × padded rows: twice the average rank within the row, 0 if missing."""
    labels: NDArray[np.int16]
    """Labelings × rows."""
    class_sizes: NDArray[np.int64]
    by_margin: bool


class Tables(NamedTuple):
    sides: Counts
    totals: Counts
    weights: Singles
    """1 / `totals`."""
    orders: int


def may_pass(formula: Any, tables: Tables, limits: Singles) -> int:
    """A bit for each lane that may reach its limit. Each kind of `formula` implements it."""
    raise NotImplementedError


def exact_score(formula: Any, data: SearchData, tables: Tables, lane: Lane) -> Scored:
    raise NotImplementedError


@inlined
def fill_weights(totals: Counts, weights: Singles) -> None:
    """1 / `totals`, but finite, so that an empty class adds nothing to a sum."""
    one, little = splat(np.float32(1), AT_ONCE), splat(np.float32(1e-9), AT_ONCE)
    for at in range(0, totals.size, AT_ONCE):
        store(weights, at, one / (convert(load(totals, at, AT_ONCE), np.float32) + little))


@helper
def offer(
    data: SearchData, cutoffs: Candidates, lane: Lane, scored: Scored, to: Candidates
) -> bool:
    """Write the candidate to `to[0]`, and tell whether it beats its labeling's cutoff."""
    labeling, (score, swap), candidate = lane[0], scored, to[0]
    a, b = (lane[2], lane[1]) if swap else (lane[1], lane[2])
    candidate["labeling"], candidate["a"], candidate["b"] = labeling, a, b
    candidate["score"] = score
    candidate["margin"] = _margin(data, labeling, a, b) if data.by_margin else 0.0
    return bool(beats(candidate, cutoffs[labeling]))


@borrowing_kernel
def fill_margins(data: SearchData, candidates: Candidates) -> None:
    for index in range(len(candidates)):
        pair = candidates[index]
        labeling, a, b = np.int64(pair["labeling"]), np.int64(pair["a"]), np.int64(pair["b"])
        pair["margin"] = _margin(data, labeling, a, b)  # type: ignore[arg-type]


@helper
def _margin(data: SearchData, labeling: int, a: int, b: int) -> float:
    """The largest minus the smallest class mean of rank(a) − rank(b)."""
    top_sum = top_rows = bottom_sum = bottom_rows = 0
    for group in range(len(data.class_sizes)):
        total, rows = rank_difference(data, labeling, group, a, b)
        if rows and (not top_rows or total * top_rows > top_sum * rows):
            top_sum, top_rows = total, rows
        if rows and (not bottom_rows or total * bottom_rows < bottom_sum * rows):
            bottom_sum, bottom_rows = total, rows
    # One division of whole numbers: margins that are equal on paper are equal here.
    return (top_sum * bottom_rows - bottom_sum * top_rows) / (2 * top_rows * bottom_rows)


@inlined
def rank_difference(data: SearchData, labeling: int, group: int, a: int, b: int) -> tuple[int, int]:
    """Over a class's rows with both values: twice the sum of rank(a) − rank(b), and their count."""
    labels, first, second = data.labels[labeling], data.ranks[a], data.ranks[b]
    total = rows = 0
    for row in range(len(labels)):
        counted = (labels[row] == np.int16(group)) & (first[row] > 0) & (second[row] > 0)
        total += np.int32(first[row] - second[row]) * counted
        rows += counted
    return total, rows
