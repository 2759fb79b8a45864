"""MultiSURF's distances and neighbours."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import inlined, kernel
from polars_tsp._kernels.lanes import HAS_AVX512, Lanes, item, lesser, load, splat, store, where
from polars_tsp._kernels.relief.neighbours import Neighbours
from polars_tsp._kernels.relief.vectors import aligned_empty

_ROWS = 16 if HAS_AVX512 else 8
_TARGETS = 4
_FEATURES = 128


@kernel
def add_linear_distances(
    values: Reals,
    features: NDArray[np.int64],
    least: Reals,
    slope: Reals,
    nominal: bool,
    targets: NDArray[np.int64],
    distances: Reals,
) -> None:
    """Add to targets × rows how many `nominal` features differ, or else Σ `slope` × |a − b|.

    That is Σ a + Σ b − 2 Σ min(a, b), in which only the minima need a step for each two rows.
    """
    n_rows, padded = values.shape[1], -(-len(targets) // _TARGETS) * _TARGETS
    own, own_sums = np.zeros((_FEATURES, padded + _ROWS // 2)), np.zeros(padded)
    panel, sums = aligned_empty(_FEATURES * _ROWS), aligned_empty(_TARGETS * _ROWS)
    panel[:] = 0
    for first in range(0, len(features), _FEATURES):
        some = features[first : first + _FEATURES]
        own_sums[:] = 0
        for i, f in enumerate(some):
            origin, scale = (0.0, 1.0) if nominal else (least[f], slope[f])
            for t in range(len(targets)):
                own[i, t] = value = (item(values, f * n_rows + targets[t]) - origin) * scale
                own_sums[t] += value
        for start in range(0, n_rows, _ROWS):
            width, row_sums = min(_ROWS, n_rows - start), splat(0.0, _ROWS)
            for i, f in enumerate(some):
                if width < _ROWS:
                    for row in range(width):
                        panel[i * _ROWS + row] = values[f, start + row]
                    cells = load(panel, i * _ROWS, _ROWS)
                else:
                    cells = load(values, f * n_rows + start, _ROWS)
                if not nominal:
                    cells = (cells - splat(least[f], _ROWS)) * splat(slope[f], _ROWS)
                store(panel, i * _ROWS, cells)
                row_sums = row_sums + cells
            for group in range(0, padded, _TARGETS):
                if nominal:
                    _compare(panel, own, group, len(some), True, sums)
                else:
                    _compare(panel, own, group, len(some), False, sums)
                for t in range(group, min(group + _TARGETS, len(targets))):
                    total = load(sums, (t - group) * _ROWS, _ROWS)
                    if not nominal:
                        total = row_sums + splat(own_sums[t], _ROWS) - (total + total)
                    if width == _ROWS:
                        place = t * n_rows + start
                        store(distances, place, load(distances, place, _ROWS) + total)
                    else:
                        store(sums, 0, total)
                        for row in range(width):
                            distances[t, start + row] += sums[row]


@inlined
def _compare(panel: Reals, own: Reals, first: int, count: int, nominal: bool, sums: Reals) -> None:
    """The panel's rows against four targets, whose sums stay in registers."""
    a = b = c = d = splat(0.0, _ROWS)
    for i in range(count):
        cells, at = load(panel, i * _ROWS, _ROWS), i * own.shape[1] + first
        a = a + _term(cells, item(own, at), nominal)
        b = b + _term(cells, item(own, at + 1), nominal)
        c = c + _term(cells, item(own, at + 2), nominal)
        d = d + _term(cells, item(own, at + 3), nominal)
    store(sums, 0, a)
    store(sums, _ROWS, b)
    store(sums, 2 * _ROWS, c)
    store(sums, 3 * _ROWS, d)


@inlined
def _term(cells: Lanes, value: float, nominal: bool) -> Lanes:
    own = splat(value, _ROWS)
    if nominal:
        return where((cells > own) | (own > cells), splat(1.0, _ROWS), splat(0.0, _ROWS))
    return lesser(cells, own)


@kernel
def list_within(
    distances: Reals,
    radii: Reals,
    targets: NDArray[np.int64],
    outcomes: Reals,
    spread: float,
    n_groups: int,
    misses: int,
) -> Neighbours:
    """One list of the rows within each target's radius, with weights that are negative for hits.

    A miss is an outcome `spread` away. Misses fall by their outcome into `n_groups`, of which
    `misses` can have one.
    """
    near, sizes = np.empty(distances.shape, np.int32), np.zeros(len(targets), np.int64)
    longest = 1
    for t in range(len(targets)):
        size, radius, target = 0, radii[t], targets[t]
        for row in range(distances.shape[1]):
            near[t, np.uint64(size)] = row
            size += (distances[t, row] < radius) & (row != target)
        sizes[t], longest = size, max(longest, size)
    shape, lists = (len(targets), len(outcomes), longest), (len(targets), len(outcomes), 1)
    rows, weights, counts = np.empty(shape, np.int32), np.empty(shape), np.empty(lists, np.int64)
    groups, by_group = np.empty(longest, np.uint32), np.empty(1 + n_groups)
    for t in range(len(targets)):
        for labeling in range(len(outcomes)):
            own, counts[t, labeling, 0] = outcomes[labeling, targets[t]], sizes[t]
            in_group = np.zeros(len(by_group), np.int64)
            for i in range(sizes[t]):
                rows[t, labeling, i] = row = near[t, i]
                outcome = outcomes[labeling, np.uint32(row)]
                groups[i] = (abs(outcome - own) >= spread) * (1 + int(outcome) % n_groups)
                in_group[groups[i]] += 1
            for group in range(len(by_group)):
                by_group[group] = misses * in_group[group] / (sizes[t] - in_group[0]) ** 2
            by_group[0] = -1 / in_group[0]
            for i in range(sizes[t]):
                weights[t, labeling, i] = by_group[groups[i]]
    starts = np.zeros(2, np.int64)
    starts[1] = longest
    return Neighbours(rows, weights, starts, counts, np.ones(lists))
