"""The best pairs for the real labels alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search import tiles
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import LANES, Problem
from polars_tsp._kernels.search.votes import RANK_TERM_DIVISOR
from polars_tsp._limits import require_memory
from polars_tsp._parallel import Runner, spans
from polars_tsp.search.information import least_chi_square, pose
from polars_tsp.search.patches import Patch, Scan, cut_patches, sweep
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.rules import Rules
from polars_tsp.search.shortlist import BYTES_A_CANDIDATE, Shortlist

_COMPARISONS_A_PATCH = 2**31
_CELLS_AT_ONCE = 2**20
_WIDEST_BAND = 128


def best_pairs(
    ranks: Ranks, labels: NDArray[np.int16], rules: Rules, runner: Runner, *, votes: bool = False
) -> Candidates:
    """The picked pairs, best first, by information or, with `votes`, by switchBox's score."""
    require_memory(
        BYTES_A_CANDIDATE * rules.likely_candidates(ranks.n_columns),
        f"A search for k={rules.k:,} pairs",
        "Lower `k`.",
    )
    problem = pose(ranks, labels[None], rules)
    tiling = _tile(ranks, labels, rules.both_orders or votes, runner)
    shortlist = Shortlist(rules, 1, ranks.n_columns)
    least = _least_lead if votes else _least_chi_square

    def start_scan() -> Scan:
        scratch = _scratch(problem)

        def scan(patch: Patch, cursor: int, found: Candidates) -> tuple[int, int]:
            floors = shortlist.floors
            limits = np.full(LANES, least(problem, floors["score"][0]), dtype=np.float32)
            return tiles.scan_tiles(
                problem, tiling, scratch, floors, limits, votes or None, patch, cursor, found
            )

        return scan

    n_blocks = -(-ranks.n_columns // LANES)
    cost = LANES**2 * (ranks.n_rows + 32 * len(problem.class_sizes))
    area = max(1, _COMPARISONS_A_PATCH // cost)
    patches = cut_patches(n_blocks, range(n_blocks), widest=min(_WIDEST_BAND, area), area=area)
    with runner.tracking("Searching pairs", len(patches)) as advance:
        for _ in sweep(patches, start_scan, shortlist, runner):
            advance()
    return shortlist.close(final=True)


def _least_chi_square(problem: Problem, score: Any) -> float:
    return float(least_chi_square(score, problem.labels.shape[1]))


def _least_lead(problem: Problem, score: Any) -> float:
    """The least difference in mean sign(a − b) with which the rank term can still reach `score`."""
    sizes = problem.class_sizes
    largest_rank_term = len(problem.ranks) * sizes.sum() / (RANK_TERM_DIVISOR * sizes.prod())
    return float(2 * (score - largest_rank_term) - 1e-5)


def _tile(
    ranks: Ranks, labels: NDArray[np.int16], both_orders: bool, runner: Runner
) -> tiles.Tiling:
    sizes = np.bincount(labels)
    runs = [
        (group, first + start, first + stop)
        for group, (first, size) in enumerate(zip(sizes.cumsum() - sizes, sizes, strict=True))
        for start, stop in spans(size, tiles.LONGEST_RUN)
    ]
    lane = np.iinfo(np.int16) if ranks.n_columns < 2**16 else np.iinfo(np.int32)
    n_panels = -(-ranks.n_columns // LANES) * LANES // tiles.PANEL
    tiling = tiles.Tiling(
        np.argsort(labels, kind="stable"),
        np.array(runs, dtype=np.int64),
        aligned_zeros((n_panels, ranks.n_rows, tiles.PANEL), lane.dtype),
        np.ones(tiles.PANEL, dtype=lane.dtype),
        lane.min,
        lane.max,
        2 if both_orders and ranks.has_ties else 1,
        ranks.has_gaps,
    )
    runner.map(
        lambda span: tiles.fill_panels(ranks.doubled, tiling, *span),
        spans(n_panels, _CELLS_AT_ONCE // (ranks.n_rows * tiles.PANEL)),
    )
    return tiling


def _scratch(problem: Problem) -> tiles.TileScratch:
    n_rows, sizes = problem.labels.shape[1], problem.class_sizes[:, None]
    scratch = tiles.TileScratch(
        np.empty((3, LANES // tiles.STRIP, n_rows, tiles.STRIP), dtype=np.int32),
        aligned_zeros((tiles.STRIP, 3, len(sizes), LANES), np.int32),
        aligned_zeros((len(sizes), LANES), np.float32),
    )
    # They stay so unless values are missing.
    scratch.counts[:, tiles.COMPLETE], scratch.weights[:] = sizes, 1 / sizes
    return scratch
