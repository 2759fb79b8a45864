"""Tallies of many feature columns against rows that are sorted into cells.

A cell holds the rows with one value of the context Z and one of the target Y; a group holds the
cells of one value of Z. With w a table of integer weights by count, both kernels give, for each
column X and over the rows in which it has a value:

    USED   the number of those rows
    FINE   Σ w(rows with x, z, y)
    LEFT   Σ w(rows with x, z) − FINE

With w(c) = c ln c, LEFT is USED times the entropy of Y given X and Z. With w(c) = c² and a
`gini_unit` other than 0, it is USED times the Gini impurity instead, counted in that unit.
Integer sums do not depend on their order, so equal tables give equal tallies.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import inlined, kernel
from polars_tsp._kernels.lanes import count_bits

USED, FINE, LEFT = range(3)

_TILE = 256


@inlined
def _left(count: int, fine: int, weights: NDArray[np.int64], gini_unit: int) -> int:
    """What `count` rows with one x and z add to LEFT."""
    if gini_unit:
        return int((count - fine / max(count, 1)) * gini_unit)
    return weights[np.uint64(count)] - fine  # type: ignore[no-any-return]


@inlined
def _count_bits(
    bits: NDArray[np.uint64],
    first: int,
    words: NDArray[np.int64],
    masks: NDArray[np.uint64],
    counts: NDArray[np.uint64],
) -> None:
    """The set bits under the masks, for a tile of columns: these loops run as vectors."""
    for column in range(len(counts)):
        counts[column] = 0
    for entry in range(len(words)):
        tile, mask = bits[words[entry], first : first + len(counts)], masks[entry]
        for column in range(len(counts)):
            counts[column] += count_bits(tile[column] & mask)


@kernel
def tally_bits(
    true: NDArray[np.uint64],
    false: NDArray[np.uint64],
    words: NDArray[np.int64],
    masks: NDArray[np.uint64],
    cell_starts: NDArray[np.int64],
    group_starts: NDArray[np.int64],
    weights: NDArray[np.int64],
    gini_unit: int,
) -> NDArray[np.int64]:
    """Boolean columns, as words × columns of the rows that are `true` and that are `false`.

    A cell is a run of (word, mask) entries.
    """
    n_columns = true.shape[1]
    tallies = np.zeros((3, n_columns), np.int64)
    in_cell = np.empty(_TILE, np.uint64)
    in_group, fine = np.zeros(_TILE, np.int64), np.zeros(_TILE, np.int64)
    for first in range(0, n_columns, _TILE):
        last = min(first + _TILE, n_columns)
        counts = in_cell[: last - first]
        used = tallies[USED, first:last]
        all_fine, left = tallies[FINE, first:last], tallies[LEFT, first:last]
        for bits in (true, false):
            for group in range(len(group_starts) - 1):
                for cell in range(group_starts[group], group_starts[group + 1]):
                    start, stop = cell_starts[cell], cell_starts[cell + 1]
                    _count_bits(bits, first, words[start:stop], masks[start:stop], counts)
                    for column in range(len(counts)):
                        in_group[column] += np.int64(counts[column])
                        fine[column] += weights[counts[column]]
                for column in range(len(counts)):
                    used[column] += in_group[column]
                    all_fine[column] += fine[column]
                    left[column] += _left(in_group[column], fine[column], weights, gini_unit)
                    in_group[column] = fine[column] = 0
    return tallies


@kernel
def tally_codes(
    codes: NDArray[np.int32],
    rows: NDArray[np.int64],
    cell_starts: NDArray[np.int64],
    group_starts: NDArray[np.int64],
    weights: NDArray[np.int64],
    gini_unit: int,
) -> NDArray[np.int64]:
    """Columns × rows of codes below the number of rows, −1 where missing.

    A cell is a run of `rows`. Only levels that occur are visited, so many cost no more than few.
    """
    n_columns, n_rows = codes.shape
    tallies = np.zeros((3, n_columns), np.int64)
    size = n_rows + 2
    in_cell, in_group = np.zeros(size, np.int64), np.zeros(size, np.int64)
    cell_levels, group_levels = np.zeros(size, np.uint64), np.zeros(size, np.uint64)
    fine = np.zeros(size, np.int64)
    for column in range(n_columns):
        for group in range(len(group_starts) - 1):
            n_group_levels = 0
            for cell in range(group_starts[group], group_starts[group + 1]):
                n_cell_levels = 0
                for row in rows[cell_starts[cell] : cell_starts[cell + 1]]:
                    level = np.uint64(codes[column, np.uint64(row)] + 1)
                    cell_levels[np.uint64(n_cell_levels)] = level
                    n_cell_levels += in_cell[level] == 0
                    in_cell[level] += 1
                for level in cell_levels[:n_cell_levels]:
                    group_levels[np.uint64(n_group_levels)] = level
                    n_group_levels += in_group[level] == 0
                    in_group[level] += in_cell[level]
                    fine[level] += weights[np.uint64(in_cell[level])]
                    in_cell[level] = 0
            for level in group_levels[:n_group_levels]:
                if level > 0:
                    tallies[USED, column] += in_group[level]
                    tallies[FINE, column] += fine[level]
                    tallies[LEFT, column] += _left(in_group[level], fine[level], weights, gini_unit)
                in_group[level] = fine[level] = 0
    return tallies
