"""Subsets of the rows as the kernel reads them: in words of rows with a like target."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.blas import serial_blas
from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.subsets.partners import PANEL, RUN, SUBSET, TERM, TOP_LEVEL, WORD, Subsets
from polars_tsp.search.ranks import Ranks
from polars_tsp.stats.arrays import Reals, Strata, codes_of, sum_by

MOST_COLUMNS = 2**16 - 1
"""With more, ranks do not fit 16 bits."""
MOST_PICKS = 200
"""With more, each column's list of partners is too long to pay."""

_BIN_WIDTH = 7.0
"""Over the root of the rows, in standard deviations. Wider bins save words, and rule out less."""
_SINGLE_ERROR = 1e-6


class Subset(NamedTuple):
    rows: NDArray[np.intp]
    target: NDArray[np.bool_] | Reals
    """Of those rows: one of two classes, or the whitened residuals of the adjusted score."""
    strata: Strata
    weights: Reals
    """Two classes take one stratum, and weights of 1."""


def place_rows(subsets: Sequence[Subset], kinds: Strata, *, binned: bool) -> NDArray[np.intp]:
    """Each row's place among the words. None mixes `kinds` or, if `binned`, unlike residuals.

    `kinds` must keep classes apart. Strata and weights that it mixes only cost time.
    """
    sums, counts = np.zeros((2, len(kinds)))
    for rows, target, *_ in subsets if binned else ():
        sums[rows] += target * len(rows) ** 0.5
        counts[rows] += 1
    usual = sums / np.maximum(counts, 1)
    cells = codes_of(kinds, np.floor(usual * len(kinds) ** 0.5 / _BIN_WIDTH).astype(np.intp))
    order, sizes = np.lexsort((usual, cells)), np.bincount(cells)
    padding, places = -sizes % WORD, np.empty_like(order)
    places[order] = np.arange(len(order)) + np.repeat(padding.cumsum() - padding, sizes)
    return places


def count_words(places: NDArray[np.intp]) -> int:
    return int(places.max()) // WORD + 1


def in_levels(subsets: Sequence[Subset], places: NDArray[np.intp]) -> Subsets:
    facts, runs, terms = np.zeros(len(subsets), SUBSET), np.zeros(0, RUN), np.zeros(0, TERM)
    residuals = aligned_zeros((len(subsets), count_words(places) * WORD), np.float64)
    for at, subset in enumerate(subsets):
        own_runs, own_terms, step, error = _rounded(subset, places[subset.rows])
        facts[at] = len(runs), len(runs) + len(own_runs), step, error, subset.target.dtype == bool
        own_runs["start"] += len(terms)
        own_runs["stop"] += len(terms)
        runs, terms = np.append(runs, own_runs), np.append(terms, own_terms)
        residuals[at, places[subset.rows]] = subset.target * subset.weights
    counts = np.arange(len(places) + 1.0)
    return Subsets(facts, runs, terms, residuals, counts * np.log(np.maximum(counts, 1)))


def _rounded(
    subset: Subset, places: NDArray[np.intp]
) -> tuple[NDArray[np.void], NDArray[np.void], float, float]:
    """Its runs and terms, what one level stands for, and the length of the rounding's error."""
    _, target, strata, weights = subset
    scaled = _scaled_classes(target) if target.dtype == bool else target * 0.5**0.5
    order = np.lexsort((places, weights, strata))
    scaled, strata, weights, places = scaled[order], strata[order], weights[order], places[order]
    opens_run = np.append(True, (np.diff(strata) != 0) | (np.diff(weights) != 0))
    opens_term = opens_run | np.append(True, np.diff(places // WORD) != 0)
    firsts, term_of = np.flatnonzero(opens_term), opens_term.cumsum() - 1

    step, terms = float(np.ptp(scaled)) / TOP_LEVEL or 1.0, np.zeros(len(firsts), TERM)
    terms["word"], terms["mask"] = (
        places[firsts] // WORD,
        np.add.reduceat(1 << places % WORD, firsts),
    )
    terms["level"] = np.rint(sum_by(scaled - scaled.min(), term_of) / np.bincount(term_of) / step)
    levels = terms["level"][term_of]
    totals, sizes = sum_by(levels * weights, strata), sum_by(weights, strata)

    firsts, runs = np.flatnonzero(opens_run), np.zeros(opens_run.sum(), RUN)
    runs["start"], runs["stop"] = term_of[firsts], np.append(term_of[firsts[1:]], len(terms))
    runs["rows"], runs["weight"] = np.diff(firsts, append=len(order)), weights[firsts]
    runs["levels"], closes = (
        np.add.reduceat(levels, firsts),
        np.diff(strata[firsts], append=-1) != 0,
    )
    runs["reciprocal"][closes], runs["stratum_levels"][closes] = 1 / sizes, totals

    # By Cauchy–Schwarz, rounding moves a correlation by no more than the error's length.
    errors = scaled - step * (levels - (totals / sizes)[strata])
    lost = _SINGLE_ERROR * (1 + len(runs) * step * totals.sum() / weights.min() ** 0.5)
    return runs, terms, step, float(np.sqrt(np.sum(errors**2 * weights)) + lost)


def _scaled_classes(inside: NDArray[np.generic]) -> Reals:
    """Centred, and so long that a pair's squared product with it is at least its information.

    A side's divergence from the class shares, over its χ², is convex in the side's own shares.
    So it is largest where the side has only one class.
    """
    share = np.count_nonzero(inside) / len(inside)
    most = max(-np.log(each) * each / (1 - each) for each in (share, 1 - share))
    centred = inside.astype(np.float64) - share
    return np.asarray(centred * np.sqrt(most / np.sum(centred**2)))


@serial_blas
def strongest_first(ranks: Ranks, subsets: Sequence[Subset], runner: Runner) -> NDArray[np.intp]:
    """The columns, by their best correlation with a target. This order only saves time."""
    targets = np.zeros((ranks.n_rows, len(subsets)), np.float32)
    for column, (rows, target, *_) in zip(targets.T, subsets, strict=True):
        column[rows] = (target - target.mean()) / (target.std() * len(rows) ** 0.5 or 1)

    def strengths(span: tuple[int, int]) -> Reals:
        block = ranks.doubled[slice(*span), : ranks.n_rows].astype(np.float32)
        block -= block.mean(axis=1, keepdims=True)
        squares = np.einsum("gn,gn->g", block, block)
        return np.asarray(np.square(block @ targets).max(axis=1) / np.maximum(squares, 1))

    found = runner.map(strengths, blocks_of(ranks.n_columns, ranks.n_rows, share=1 / 16))
    return np.argsort(-np.concatenate(found))


def in_places(
    ranks: Ranks, columns: NDArray[np.intp], places: NDArray[np.intp], runner: Runner
) -> NDArray[np.int16]:
    """Columns × places, padded to whole panels and words. Halved, ranks keep their order."""
    rows = np.zeros(count_words(places) * WORD, np.intp)
    rows[places] = np.arange(len(places))
    placed = aligned_zeros((len(columns) + -len(columns) % PANEL, len(rows)), np.int16)

    def fill(span: tuple[int, int]) -> None:
        halved = (ranks.doubled[columns[slice(*span)]] >> 1) + np.iinfo(np.int16).min
        placed[slice(*span)] = halved.astype(np.int16).take(rows, axis=1)

    runner.map(fill, blocks_of(len(columns), len(rows), share=1 / 16))
    return placed
