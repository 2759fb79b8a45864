"""The information under many labelings, from sums that count each class but the last."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import implements, inlined
from polars_tsp._kernels.lanes import load, lowest_bit, splat, store
from polars_tsp._kernels.search import LANES, Counts
from polars_tsp._kernels.search.acceptance import (
    bound_sides,
    words_not_accepted,
)
from polars_tsp._kernels.search.batches import (
    Addends,
    Batch,
    add_term,
    list_missing,
    list_side,
    score_sums,
    set_bounds,
    sum_at,
)
from polars_tsp._kernels.search.bitplanes import (
    CHUNK,
    read_sums,
)
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.information import InformationFormula
from polars_tsp._kernels.search.parabolas import Parabolas
from polars_tsp._kernels.search.ranges import Ranges
from polars_tsp._kernels.search.scores import (
    SearchData,
    Tables,
    exact_score,
    fill_weights,
    may_pass,
    offer,
)
from polars_tsp._kernels.search.sides import MISSING


class InformationPrefilter(NamedTuple):
    formula: InformationFormula
    limits: NDArray[np.float32]
    """For each labeling, the least χ²."""
    fewest_rows: int
    """For a complete pair, the fewest rows on its smaller side."""
    region: Parabolas | Ranges
    count_depth: int
    """The bits of the largest class's size."""
    counts: Counts
    """Scratch for each kind of side, then the sizes of the classes."""
    weights: NDArray[np.float32]
    """Scratch, then 1 / the sizes of the classes."""


@implements(set_bounds, InformationPrefilter)
def _set_bounds(prefilter: InformationPrefilter, addends: Addends, batch: Batch, slot: int) -> bool:
    pair = batch.pairs[slot]
    pair["shift"], pair["bounded"] = 0, bound_sides(prefilter.region, batch, slot)
    return True


@implements(list_missing, InformationPrefilter)
def _list_missing(prefilter: InformationPrefilter, batch: Batch, slot: int) -> None:
    side = batch.sides[slot, MISSING]
    side["size"], side["excess"] = batch.pairs[slot]["missing"], 0
    add_term(batch, list_side(batch, slot, MISSING, 0), MISSING, 0, 0, True)


@implements(score_sums, InformationPrefilter)
def _score_sums(
    prefilter: InformationPrefilter,
    data: SearchData,
    addends: Addends,
    batch: Batch,
    cutoffs: Candidates,
    place: tuple[int, int, int, int],
    found: Candidates,
) -> tuple[int, int]:
    a, slot, chunk, words = place
    pair, sides, sizes = batch.pairs[slot], prefilter.counts, prefilter.counts[MISSING + 1]
    b, orders, missing = pair["b"], pair["orders"], pair["missing"]
    totals, weights = sides[MISSING] if missing else sizes, prefilter.weights[0 if missing else 1]
    tables, n_offered, n_found = Tables(sides, totals, weights, orders), 0, 0
    words = words_not_accepted(prefilter.region, batch, slot, words, addends.depth)
    while words:
        word = lowest_bit(words)
        words &= words - 1
        first = chunk * CHUNK + word * LANES
        if first >= len(cutoffs):
            break
        if missing:
            _read_counts(prefilter, batch, slot, MISSING, word)
            for at in range(0, totals.size, LANES):
                store(totals, at, load(sizes, at, LANES) - load(totals, at, LANES))
            fill_weights(totals, weights)
        for kind in range(orders):
            _read_counts(prefilter, batch, slot, kind, word)
        passed = may_pass(prefilter.formula, tables, prefilter.limits[first:])
        while passed:
            lane = lowest_bit(passed)
            passed &= passed - 1
            scored = exact_score(prefilter.formula, data, tables, (lane, a, b))
            if scored[0] > 0 and scored[0] >= cutoffs[first + lane]["score"]:
                n_found += offer(data, cutoffs, (first + lane, a, b), scored, found[n_found:])
                n_offered += 1
    return n_offered, n_found


@inlined
def _read_counts(
    prefilter: InformationPrefilter, batch: Batch, slot: int, kind: int, word: int
) -> None:
    """One word's 64 counts for each class. The last class has what is left of the side."""
    side, counts = batch.sides[slot, kind], prefilter.counts[kind]
    rest = splat(np.int32(side["size"]), LANES)
    for group in range(len(counts) - 1):
        at = sum_at(batch, slot, kind, group)
        count = read_sums(batch.sums, at, prefilter.count_depth, word, side["excess"])
        store(counts, group * LANES, count)
        rest = rest - count
    store(counts, (len(counts) - 1) * LANES, rest)
