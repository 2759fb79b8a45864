"""Class counts under one labeling, a tile of pairs at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, blocks_of, spans
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search import LANES, tiles
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp.search.partition import partition_pairs
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.statistic import Scanner

_COMPARISONS_A_BLOCK = 2**31
_WIDEST_BAND = 128


def tile_scanner(
    formula: Callable[[], object], data: SearchData, limit: Callable[..., Any], tiling: tiles.Tiling
) -> Scanner:
    """`formula` makes one with its own scratch, and `limit` turns a score into a cheap bound."""

    def scan(cutoffs: Candidates, *place: Any) -> tuple[int, int]:
        limits = np.full(LANES, limit(cutoffs["score"][0]), dtype=np.float32)
        return tiles.scan_tiles(formula(), data, tiling, _scratch(tiling), cutoffs, limits, *place)

    n_blocks, (first, last) = -(-len(data.ranks) // LANES), tiling.offsets
    n_counted = int(np.sum(tiling.runs[:, 2] - tiling.runs[:, 1]))
    area = max(1, _COMPARISONS_A_BLOCK // (LANES**2 * (n_counted + 32 * len(tiling.totals))))
    offsets = range(first // LANES, min(n_blocks, last // LANES + 2))
    blocks = partition_pairs(n_blocks, offsets, widest=min(_WIDEST_BAND, area), area=area)
    return Scanner(blocks, scan)


def tile(
    ranks: Ranks,
    labels: NDArray[np.integer],
    both_orders: bool,
    offsets: range,
    runner: Runner,
    addends: NDArray[np.uint8] | None = None,
) -> tiles.Tiling:
    """A counter for each class: of its rows or, in turn, of each of addends × rows."""
    rows, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    firsts = sizes.cumsum() - sizes
    amounts = np.ones((1, len(rows)), int) if addends is None else addends
    runs = [
        (group * len(amounts) + addend, first + start, first + stop, addend)
        for group, (first, size) in enumerate(zip(firsts, sizes, strict=True))
        for addend, largest in enumerate(amounts.max(axis=1, initial=1).tolist())
        for start, stop in spans(size, tiles.LONGEST_RUN // largest)
    ]
    lane = np.iinfo(np.int16) if ranks.n_columns < 2**16 else np.iinfo(np.int32)
    n_panels = -(-ranks.n_columns // LANES) * LANES // tiles.PANEL
    in_order = amounts[:, rows].astype(np.int32, order="C")
    tiling = tiles.Tiling(
        rows,
        np.array(runs, dtype=np.int64),
        None if addends is None else in_order * np.int32(0x10001 if lane.bits == 16 else 1),
        np.add.reduceat(in_order, firsts, axis=1, dtype=np.int64).T.ravel(),
        aligned_zeros((n_panels, ranks.n_rows, tiles.PANEL), lane.dtype),
        np.ones(tiles.PANEL, dtype=lane.dtype),
        lane.min,
        lane.max,
        2 if both_orders and ranks.has_ties else 1,
        ranks.has_gaps,
        (int(offsets.start), int(offsets.stop)),
    )
    runner.map(
        lambda span: tiles.fill_panels(ranks.doubled, tiling, *span),
        blocks_of(n_panels, ranks.n_rows * tiles.PANEL, share=1 / 4),
    )
    return tiling


def _scratch(tiling: tiles.Tiling) -> tiles.TileScratch:
    totals = tiling.totals[:, None]
    scratch = tiles.TileScratch(
        np.empty((3, LANES // tiles.STRIP, len(tiling.rows), tiles.STRIP), dtype=np.int32),
        aligned_zeros((tiles.STRIP, 3, len(totals), LANES), np.int32),
        aligned_zeros((len(totals), LANES), np.float32),
    )
    # They stay so unless values are missing.
    scratch.counts[:, tiles.COMPLETE], scratch.weights[:] = totals, 1 / np.maximum(totals, 1)
    return scratch
