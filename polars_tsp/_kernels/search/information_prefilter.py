"""The information under many labelings, from sums that count each class but the last."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import implements, inlined
from polars_tsp._kernels.lanes import load, lowest_bit, splat, store
from polars_tsp._kernels.search.batches import (
    Addends,
    Batch,
    add_term,
    judge,
    list_missing,
    list_side,
    plan,
    sum_at,
)
from polars_tsp._kernels.search.bitplanes import CHUNK, read_sums
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.information import InformationFormula
from polars_tsp._kernels.search.scores import (
    LANES,
    Counts,
    Problem,
    Tallies,
    exact_score,
    fill_weights,
    offer,
    sift,
)
from polars_tsp._kernels.search.sides import MISSING


class InformationSieve(NamedTuple):
    formula: InformationFormula
    limits: NDArray[np.float32]
    """For each labeling, the least χ²."""
    fewest_rows: int
    """For a complete pair, the fewest rows on its smaller side."""
    dull_counts: NDArray[np.int64]
    """Two classes: for each size of a side, the range of first-class counts with no chance."""
    count_depth: int
    """The bits of the largest class's size."""
    counts: Counts
    """Scratch for each kind of side, then the sizes of the classes."""
    weights: NDArray[np.float32]
    """Scratch, then 1 / the sizes of the classes."""


@implements(plan, InformationSieve)
def _plan(
    sieve: InformationSieve, problem: Problem, addends: Addends, batch: Batch, slot: int
) -> bool:
    pair = batch.pairs[slot]
    pair["shift"], pair["gated"] = 0, len(sieve.dull_counts) > 0 and not pair["missing"]
    for kind in range(pair["orders"] if pair["gated"] else 0):
        side = batch.sides[slot, kind]
        side["least"] = sieve.dull_counts[side["size"], 0] + side["excess"]
        side["most"] = sieve.dull_counts[side["size"], 1] + side["excess"]
    return True


@implements(list_missing, InformationSieve)
def _list_missing(sieve: InformationSieve, problem: Problem, batch: Batch, slot: int) -> None:
    side = batch.sides[slot, MISSING]
    side["size"], side["excess"] = batch.pairs[slot]["missing"], 0
    add_term(batch, list_side(batch, slot, MISSING, 0), MISSING, 0, 0, True)


@implements(judge, InformationSieve)
def _judge(
    sieve: InformationSieve,
    problem: Problem,
    addends: Addends,
    batch: Batch,
    floors: Candidates,
    place: tuple[int, int, int, int],
    found: Candidates,
) -> tuple[int, int]:
    a, slot, chunk, words = place
    pair, sides, sizes = batch.pairs[slot], sieve.counts, sieve.counts[MISSING + 1]
    b, orders, missing = pair["b"], pair["orders"], pair["missing"]
    totals, weights = sides[MISSING] if missing else sizes, sieve.weights[0 if missing else 1]
    tallies, n_offered, n_found = Tallies(sides, totals, weights, orders), 0, 0
    while words:
        word = lowest_bit(words)
        words &= words - 1
        first = chunk * CHUNK + word * LANES
        if first >= len(floors):
            break
        if missing:
            _read_counts(sieve, batch, slot, MISSING, word)
            for at in range(0, totals.size, LANES):
                store(totals, at, load(sizes, at, LANES) - load(totals, at, LANES))
            fill_weights(totals, weights)
        for kind in range(orders):
            _read_counts(sieve, batch, slot, kind, word)
        passed = sift(sieve.formula, tallies, sieve.limits[first:])
        while passed:
            lane = lowest_bit(passed)
            passed &= passed - 1
            score, swap = exact_score(sieve.formula, problem, tallies, (lane, a, b))
            if score > 0 and score >= floors[first + lane]["score"]:
                high, low = (b, a) if swap else (a, b)
                n_found += offer(problem, floors, first + lane, high, low, score, found[n_found:])
                n_offered += 1
    return n_offered, n_found


@inlined
def _read_counts(sieve: InformationSieve, batch: Batch, slot: int, kind: int, word: int) -> None:
    """One word's 64 counts for each class. The last class has what is left of the side."""
    side, counts = batch.sides[slot, kind], sieve.counts[kind]
    rest = splat(np.int32(side["size"]), LANES)
    for group in range(len(counts) - 1):
        at = sum_at(batch, slot, kind, group)
        count = read_sums(batch.sums, at, sieve.count_depth, word, side["excess"])
        store(counts, group * LANES, count)
        rest = rest - count
    store(counts, (len(counts) - 1) * LANES, rest)
