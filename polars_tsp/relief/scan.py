"""A pass over the targets, block by block, that sums their differences from their neighbours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from polars_tsp._core.parallel import Runner, block_length, blocks_of, spans
from polars_tsp._kernels.relief import TILE
from polars_tsp.relief.draws import count_targets
from polars_tsp.relief.metric import Metric
from polars_tsp.relief.neighbourhoods import Finder, NeighbourBlock, Neighbourhood
from polars_tsp.relief.options import Settings
from polars_tsp.stats.arrays import Indices, Reals

PROGRESS_LABEL = "Relief"

# Work is counted in differences between two values, of which a core takes a few billion a second.
_BLOCK_WORK = 10**8
_SHARED_BLOCK_WORK = 10**9
_SORT_WORK = 100
_HEAP_WORK = 30
_SPLIT_WORK = 10**6
_MOST_SPLIT_PASSES = 64
_USUAL_TARGETS, _MOST_TARGETS = 128, 256
_DISTANCES_A_BLOCK = 2**18
_MOST_LABELINGS = 256


@dataclass(frozen=True)
class NeighbourScan:
    rule: Neighbourhood
    find: Finder
    metric: Metric
    """Decides who is a neighbour."""
    scored: Metric
    """The features to score: the same ones, but under `binary_evaluation`."""
    targets: Indices
    settings: Settings
    runner: Runner

    def totals(
        self, sums_of: Callable[[range, Indices], Reals], depth: int
    ) -> Iterator[tuple[Reals, int]]:
        """The total of `sums_of(tiles, targets)` over all blocks, and its count of features.

        There is one for each run of tiles, and just one run unless `depth` makes the sums huge.
        """
        table = self.scored.table
        widest = max(table.n_features, self.metric.table.n_features)
        size = targets_a_block(table.n_rows, widest, self.rule)
        blocks = [self.targets[a:b] for a, b in spans(len(self.targets), size)]
        for first, stop in blocks_of(len(table.tiles), depth * TILE):
            work = partial(sums_of, range(first, stop))
            parts = self.runner.stream(work, blocks, PROGRESS_LABEL)
            total = next(parts)
            for part in parts:
                total += part
            yield total, min(stop * TILE, table.n_features) - first * TILE

    def sums(self, scored: Metric, found: NeighbourBlock, tiles: range, depth: int) -> Reals:
        """Labelings × depth × features: the lists' mean differences, each times its factor."""
        sums = np.zeros((found.lists.rows.shape[1], depth, len(tiles) * TILE))
        differences = (scored.table.tiles, tiles.start, scored.ramps, scored.imputation)
        self.rule.add(differences, found, self.settings.ties == "shared", sums)
        return sums


def scoring_work(n_rows: int, n_features: int, settings: Settings) -> int:
    """Roughly, the work of scoring one labeling by itself."""
    if settings.binary_evaluation:
        n_features *= settings.discretization_sample or n_rows
    rule, n_targets = settings.estimator.neighbourhood, count_targets(n_rows, settings)
    splits = not rule or settings.estimator.with_mse
    a_target = (rule.passes if rule else 1) * n_rows * (n_features + _SORT_WORK)
    return max(1, n_targets) * a_target + splits * n_features * _SPLIT_WORK


def labelings_a_scan(n_rows: int, n_features: int, n_classes: int, settings: Settings) -> int:
    """How many labelings can share distances while a block stays short and small."""
    if not (rule := settings.estimator.neighbourhood):
        return max(1, _MOST_SPLIT_PASSES // n_classes)
    listed = min(n_rows, max(1, n_classes) * (rule.size(n_rows, settings) + 1))
    places = n_rows if settings.ties == "shared" else listed
    targets = targets_a_block(n_rows, n_features, rule)
    work = targets * (places * (n_features + _SORT_WORK) + n_rows * _HEAP_WORK)
    entries = max(targets * (places + n_classes), rule.depth(n_rows) * (n_features + TILE))
    return max(1, min(_MOST_LABELINGS, _SHARED_BLOCK_WORK // work, block_length(entries)))


def targets_a_block(n_rows: int, n_features: int, rule: Neighbourhood) -> int:
    """The same for any number of labelings, so that a score's last bits do not depend on it."""
    most = min(max(_DISTANCES_A_BLOCK // n_rows, _USUAL_TARGETS), _MOST_TARGETS)
    most = min(most // rule.passes, _BLOCK_WORK // (n_rows * (n_features + _SORT_WORK)))
    # An even number of like blocks, so that a short call keeps two threads busy.
    n_blocks = 2 * -(-n_rows // (2 * max(1, most)))
    return -(-n_rows // n_blocks)
