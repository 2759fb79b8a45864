"""Values that no measurement would have."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp.data.frames import are_whole
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.subsample import some_rows, spread

_LEAST_RISES, _RISES_A_FALL = 11, 8


def are_rising(X: FeatureMatrix) -> Mask:
    """Whole numbers that rise or fall with the rows, but for a few fresh starts."""
    head = X.block(0, 64)
    fewer, more = np.sort(_rises_and_falls(head), axis=0)
    found = are_whole(head) & (more >= 2 + 3 * fewer)
    for positions, values in X.column_blocks(np.flatnonzero(found)):
        fewer, more = np.sort(_rises_and_falls(values), axis=0)
        found[positions] = are_whole(values) & (more >= _LEAST_RISES + _RISES_A_FALL * fewer)
    return np.asarray(found)


def _rises_and_falls(values: Reals) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    return (values[1:] > values[:-1]).sum(axis=0), (values[1:] < values[:-1]).sum(axis=0)


def are_determined(X: FeatureMatrix, outcome: Outcome) -> Mask:
    """One value for each class, or for events and censoring; or amounts in the target's order."""
    return np.asarray(np.any([_functions_of(X, *each) for each in outcome.variables()], axis=0))


def _functions_of(X: FeatureMatrix, outcome: NDArray[Any], ordered: bool) -> Mask:
    def agree(values: Reals, keys: NDArray[Any]) -> Mask:
        """Rows come sorted by `keys`. A missing value agrees with any."""
        up, down = values[1:] > values[:-1], values[1:] < values[:-1]
        level = ~(up | down)[keys[1:] == keys[:-1]].any(axis=0)
        return np.asarray(level & ~(up.any(axis=0) & down.any(axis=0)) if ordered else level)

    order = np.argsort(outcome, kind="stable")
    rows = order[spread(len(order), 32)]
    found = agree(some_rows(X, rows), outcome[rows])
    # Among thousands of genes, a few rows agree by chance.
    least_rows, least_moved = (20, 10) if ordered else (12, 4)
    for positions, values in X.column_blocks(np.flatnonzero(found)):
        values, keys = values[order], outcome[order]
        present = ~np.isnan(values)
        holds = (present.sum(axis=0) >= least_rows) & (_above_least(values) >= least_moved)
        holds &= agree(values, keys)
        for column in np.flatnonzero(holds):  # Again, across the gaps.
            kept = present[:, column]
            telling = ordered or 2 * len(np.unique(keys[kept])) <= kept.sum()
            holds[column] = telling and agree(values[kept, column, None], keys[kept])[0]
        found[positions] = holds
    return found


def whole_among_fractions(X: FeatureMatrix, most: float) -> Mask:
    """None are found if they are more than a share `most` of the columns."""
    n_rows, n_columns = X.shape
    probe = some_rows(X, spread(n_rows, 32))
    whole, none = are_whole(probe), np.zeros(n_columns, dtype=np.bool_)
    if whole.all() or not whole.any():
        return none
    others = probe[:, ~whole]
    raised = others[others > np.fmin.reduce(others)]
    if 4 * np.count_nonzero(raised == np.floor(raised)) > len(raised):
        return none  # Estimated counts, of which many are whole.
    # In log2(count + 1), a gene that is seen once or not at all has whole numbers.
    logged = np.fmin.reduce(others, axis=None) == 0 and others[others > 0].min() == 1
    # Rounding to a few significant digits makes all large values whole.
    largest = others[others > np.floor(others)].max()
    ceiling = largest if len(np.unique(others[others > largest])) >= 3 else np.inf
    found = none.copy()
    for positions, values in X.column_blocks(np.flatnonzero(whole)):
        whole[positions] = are_whole(values)
        excused = (logged & (np.fmax.reduce(values) <= 4)) | (np.fmin.reduce(values) > ceiling / 2)
        found[positions] = whole[positions] & (_above_least(values) >= 3) & ~excused
    return found if found.sum() <= most * (found | ~whole).sum() else none


def _above_least(values: Reals) -> NDArray[np.intp]:
    finite = np.where(np.isinf(values), np.nan, values)  # The logarithm of a zero.
    return np.asarray((finite > np.fmin.reduce(finite)).sum(axis=0))
