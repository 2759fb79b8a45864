"""Entropy sums of many feature columns against rows that are sorted into cells.

With w a table of integer weights by count, both kernels give, for each table of cells and each
column X, over the rows in which X has a value:

    USED   the number of those rows
    FINE   Σ w(rows with x, z, y)
    LEFT   Σ w(rows with x, z) − FINE

With w(c) = c ln c, LEFT is USED times the entropy of Y given X and Z. With w(c) = c² and a
`gini_unit` other than 0, it is USED times the Gini impurity instead, counted in that unit.
Integer sums do not depend on their order, so equal tables give equal sums.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.information.cells import Cells
from polars_tsp._kernels.jit import inlined, kernel
from polars_tsp._kernels.lanes import count_bits, item

USED, FINE, LEFT = range(3)

_TILE = 256


@inlined
def _left(count: int, fine: int, weights: NDArray[np.int64], gini_unit: int) -> int:
    """What `count` rows with one x and z add to LEFT."""
    if gini_unit:
        return int((count - fine / max(count, 1)) * gini_unit)
    return weights[np.uint64(count)] - fine  # type: ignore[no-any-return]


@kernel
def sums_of_planes(
    planes: NDArray[np.uint64], cells: Cells, weights: NDArray[np.int64], gini_unit: int
) -> NDArray[np.int64]:
    """Categories × words × columns of the rows in each category."""
    first_group, first_cell, _, first_word, _, words, masks = cells
    n_planes, n_words, n_columns = planes.shape
    sums = np.zeros((3, len(first_group) - 1, n_columns), np.int64)
    counts = np.zeros(_TILE, np.uint64)
    in_group, fine = np.zeros(_TILE, np.int64), np.zeros(_TILE, np.int64)
    for first in range(0, n_columns, _TILE):
        width = min(_TILE, n_columns - first)
        for table in range(len(first_group) - 1):
            used = sums[USED, table, first:]
            all_fine, left = sums[FINE, table, first:], sums[LEFT, table, first:]
            for plane in range(n_planes):
                for group in range(first_group[table], first_group[table + 1]):
                    for cell in range(first_cell[group], first_cell[group + 1]):
                        for entry in range(first_word[cell], first_word[cell + 1]):
                            at = (plane * n_words + words[entry]) * n_columns + first
                            mask = masks[entry]
                            for column in range(width):
                                counts[column] += count_bits(item(planes, at + column) & mask)
                        for column in range(width):
                            in_group[column] += np.int64(counts[column])
                            fine[column] += weights[counts[column]]
                            counts[column] = 0
                    for column in range(width):
                        used[column] += in_group[column]
                        all_fine[column] += fine[column]
                        left[column] += _left(in_group[column], fine[column], weights, gini_unit)
                        in_group[column] = fine[column] = 0
    return sums


@kernel
def sums_of_codes(
    codes: NDArray[np.int32], cells: Cells, weights: NDArray[np.int64], gini_unit: int
) -> NDArray[np.int64]:
    """Columns × rows of codes, −1 where missing.

    Only levels that occur are visited, so many cost no more than few.
    """
    first_group, first_cell, first_row, _, rows, _, _ = cells
    n_columns = len(codes)
    sums = np.zeros((3, len(first_group) - 1, n_columns), np.int64)
    size = codes.max() + 3
    in_cell, in_group = np.zeros(size, np.int64), np.zeros(size, np.int64)
    cell_levels, group_levels = np.zeros(size, np.uint64), np.zeros(size, np.uint64)
    fine = np.zeros(size, np.int64)
    for column in range(n_columns):
        for table in range(len(first_group) - 1):
            own = sums[:, table, column]
            for group in range(first_group[table], first_group[table + 1]):
                n_group_levels = 0
                for cell in range(first_cell[group], first_cell[group + 1]):
                    n_cell_levels = 0
                    for row in rows[first_row[cell] : first_row[cell + 1]]:
                        level = np.uint64(codes[column, row] + 1)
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
                        own[USED] += in_group[level]
                        own[FINE] += fine[level]
                        own[LEFT] += _left(in_group[level], fine[level], weights, gini_unit)
                    in_group[level] = fine[level] = 0
    return sums
