"""Ranks within a sample."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels import Reals
from polars_tsp._kernels.jit import borrowing_kernel


@borrowing_kernel
def fill_doubled_ranks(values: Reals, orders: NDArray[np.intp], ranks: NDArray[np.int32]) -> bool:
    """Twice each value's average rank in its row, 0 for NaN. Tells whether any values tie.

    `orders` sorts each row, with NaN taken as infinity.
    """
    n_columns, has_ties = values.shape[1], False
    for row in range(len(values)):
        value, order, rank = values[row], orders[row], ranks[row]
        start = 0
        while start < n_columns:
            level, stop, tied = value[order[start]], start + 1, 1
            if level < np.inf:
                while stop < n_columns and value[order[stop]] == level:
                    stop += 1
                tied = stop - start
            else:
                stop, tied = n_columns, 0
                for position in range(start, stop):
                    tied += value[order[position]] == np.inf
            for position in range(start, stop):
                column = order[position]
                rank[column] = 2 * start + tied + 1 if value[column] == value[column] else 0
            has_ties |= tied > 1
            start = stop
    return has_ties
