"""Numeric columns that are no measurements: beside the labels, any of them could win the search."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import ref, warn
from polars_tsp._core.notes import Note
from polars_tsp.data.clinical import are_clinical
from polars_tsp.data.ids import ID_NAME, IDENTIFIER, ROW_NUMBER, are_row_numbers, is_identifier
from polars_tsp.data.measurements import Measurements
from polars_tsp.data.names import matching
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.subsample import WIDE, are_whole, portions, some_rows, spread

Mask: TypeAlias = NDArray[np.bool_]
Values: TypeAlias = NDArray[np.float64]

_FEW, _MANY = 0.1, 0.3


def drop_metadata_columns(
    measurements: Measurements, table: pl.DataFrame, target: Outcome
) -> tuple[Measurements, list[Note]]:
    """The other columns and, in a wide table, a note on those left out."""
    wide = measurements.shape[1] >= WIDE
    rules: dict[str, Callable[[Measurements], Mask]] = {
        ROW_NUMBER: partial(_number_the_rows, any_order=wide),
        IDENTIFIER: partial(_named_as_ids, table=table),
    }
    if wide:
        rules["clinical name"] = lambda kept: are_clinical(kept.names)
        rules["determined by the target"] = partial(_determined, target=target)
        rules["whole numbers among fractions"] = _whole_among_fractions
    strays = []
    for reason, rule in rules.items():
        found = np.flatnonzero(unwanted := rule(measurements))
        # What many columns have in common is the nature of the measurements.
        if not 0 < len(found) <= max(4, _MANY * len(unwanted)):
            continue
        if wide and reason != IDENTIFIER:
            strays.append(f"{listing(measurements.names[each] for each in found)} ({reason})")
        measurements = measurements.without(unwanted, reason)
    if not strays:
        return measurements, []
    sentence = f"Columns that are no measurements were left out: {'; '.join(strays)}."
    warn(f"{sentence} Name a column in {ref('features')} to keep it.")
    return measurements, [Note("features.metadata", "change", sentence)]


def _named_as_ids(measurements: Measurements, table: pl.DataFrame) -> Mask:
    found = np.zeros(measurements.shape[1], dtype=np.bool_)
    for position in matching(measurements.names, ID_NAME):
        column = table.get_column(measurements.names[position], default=None)
        found[position] = column is not None and is_identifier(column)
    return found


def _number_the_rows(measurements: Measurements, any_order: bool) -> Mask:
    """Whole numbers that go up by one, but for the gaps that dropped rows leave."""
    n_rows, found = measurements.shape[0], np.zeros(measurements.shape[1], dtype=np.bool_)
    if n_rows < 12:
        return found
    head = measurements.block(0, 12)
    close = are_whole(head) & (head.max(axis=0) < head.min(axis=0) + 3 * n_rows)
    close[close] = (np.diff(np.sort(head[:, close], axis=0), axis=0) > 0).all(axis=0)
    for positions, values in portions(measurements, np.flatnonzero(close)):
        steps = np.diff(np.sort(np.where(np.isinf(values), np.nan, values), axis=0), axis=0)
        by_one, rising = (steps == 1).mean(axis=0), (values[1:] > values[:-1]).all(axis=0)
        numbered = rising & (by_one >= (0.8 if n_rows < 20 else 0.4))
        if any_order:
            numbered |= are_row_numbers(values) | ((by_one >= 0.9) & (n_rows >= 20))
        found[positions] = numbered & (steps >= 1).all(axis=0) & are_whole(values)
    return found


def _determined(measurements: Measurements, target: Outcome) -> Mask:
    """One value for each class, or for events and censoring; or amounts in the target's order."""
    found = [_functions_of(measurements, *each) for each in target.variables()]
    return np.asarray(np.any(found, axis=0))


def _functions_of(measurements: Measurements, outcome: NDArray[Any], ordered: bool) -> Mask:
    def agree(values: Values, keys: NDArray[Any]) -> Mask:
        """Rows come sorted by `keys`. A missing value agrees with any."""
        up, down = values[1:] > values[:-1], values[1:] < values[:-1]
        level = ~(up | down)[keys[1:] == keys[:-1]].any(axis=0)
        return np.asarray(level & ~(up.any(axis=0) & down.any(axis=0)) if ordered else level)

    order = np.argsort(outcome, kind="stable")
    rows = order[spread(len(order), 32)]
    found = agree(some_rows(measurements, rows), outcome[rows])
    # Among thousands of genes, a few rows agree by chance.
    least_rows, least_moved = (20, 10) if ordered else (12, 4)
    for positions, values in portions(measurements, np.flatnonzero(found)):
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


def _whole_among_fractions(measurements: Measurements) -> Mask:
    n_rows, n_columns = measurements.shape
    probe = some_rows(measurements, spread(n_rows, 32))
    whole, none = are_whole(probe), np.zeros(n_columns, dtype=np.bool_)
    if whole.all() or not whole.any():
        return none
    others = probe[:, ~whole]
    raised = others[others > np.fmin.reduce(others)]
    if 4 * np.count_nonzero(raised == np.floor(raised)) > len(raised):
        return none  # Estimated counts, of which many are whole.
    # In log2(count + 1), a gene that is seen once or not at all has whole numbers.
    logged = np.fmin.reduce(others, axis=None) == 0 and others[others > 0].min() == 1
    found = none.copy()
    for positions, values in portions(measurements, np.flatnonzero(whole)):
        whole[positions] = are_whole(values)
        faint = logged & (np.fmax.reduce(values) <= 4)
        found[positions] = whole[positions] & (_above_least(values) >= 3) & ~faint
    return found if found.sum() <= _FEW * (found | ~whole).sum() else none


def _above_least(values: Values) -> NDArray[np.intp]:
    finite = np.where(np.isinf(values), np.nan, values)  # The logarithm of a zero.
    return np.asarray((finite > np.fmin.reduce(finite)).sum(axis=0))
