"""Rows sorted into the cells of contingency tables."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, kernel


class Cells(NamedTuple):
    """For each of several tables, the rows that have a context Z and a target Y.

    A table is a run of groups, one for each z. A group is a run of cells, one for each y. A cell is
    a run of `rows`, and again a run of `words` of 64 rows with the `masks` of its rows in them.
    """

    first_group: NDArray[np.int64]
    first_cell: NDArray[np.int64]
    first_row: NDArray[np.int64]
    first_word: NDArray[np.int64]
    rows: NDArray[np.uint32]
    words: NDArray[np.uint32]
    masks: NDArray[np.uint64]


@kernel
def sort_into_cells(contexts: NDArray[np.int32], targets: NDArray[np.int32]) -> Cells:
    """Both are tables × rows of codes, −1 where missing. A single one serves every table."""
    n_tables, n_rows = max(len(contexts), len(targets)), targets.shape[1]
    room = n_tables * n_rows + 1
    first_group, first_cell = np.empty(n_tables + 1, np.int64), np.empty(room, np.int64)
    first_row, first_word = np.empty(room, np.int64), np.empty(room, np.int64)
    rows, words = np.empty(room, np.uint32), np.empty(room, np.uint32)
    masks, by_target = np.empty(room, np.uint64), np.empty(n_rows, np.uint32)
    group = cell = place = word = 0
    for table in range(n_tables):
        context, target = contexts[table % len(contexts)], targets[table % len(targets)]
        first_group[table], known = group, rows[place:]
        count = 0
        for row in range(n_rows):
            known[np.uint64(count)] = row
            count += (context[row] | target[row]) >= 0
        _sort(known[:count], target, by_target)
        _sort(by_target[:count], context, known)
        z = y = last_word = -1
        mask = np.uint64(0)
        for row in known[:count]:
            if context[row] != z or target[row] != y:
                first_cell[group] = cell
                group += context[row] != z
                first_row[cell], first_word[cell] = place, word
                z, y, last_word, cell = context[row], target[row], -1, cell + 1
            fresh, last_word = row >> 6 != last_word, row >> 6
            mask = (np.uint64(0) if fresh else mask) | np.uint64(1) << np.uint64(row & 63)
            word, place = word + fresh, place + 1
            words[np.uint64(word - 1)], masks[np.uint64(word - 1)] = last_word, mask
    first_group[n_tables], first_cell[group] = group, cell
    first_row[cell], first_word[cell] = place, word
    return Cells(first_group, first_cell, first_row, first_word, rows, words, masks)


@helper
def _sort(rows: NDArray[np.uint32], codes: NDArray[np.int32], out: NDArray[np.uint32]) -> None:
    """By code, keeping the order of equals."""
    largest = 0
    for code in codes:
        largest = max(largest, code)
    places = np.zeros(largest + 2, np.uint32)
    for row in rows:
        places[np.uint32(codes[row] + 1)] += 1
    for code in range(largest):
        places[code + 1] += places[code]
    for row in rows:
        code = np.uint32(codes[row])
        out[places[code]] = row
        places[code] += 1
