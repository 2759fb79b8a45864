"""Numeric columns that are no measurements: beside the labels, any of them could win the search."""

from dataclasses import replace
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import ref, warn
from polars_tsp._core.notes import Note
from polars_tsp.data.columns import require_features
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import are_whole
from polars_tsp.data.identifiers import IDENTIFIER, ROW_NUMBER, find_row_numbers
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import matching
from polars_tsp.data.roles import as_metadata
from polars_tsp.data.vocabulary import ID_NAME, are_clinical
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.subsample import WIDE, some_rows, spread

Mask: TypeAlias = NDArray[np.bool_]
Values: TypeAlias = NDArray[np.float64]

_FEW, _MANY = 0.1, 0.3


def drop_metadata_columns(
    data: Dataset, outcome: Outcome, rows: NDArray[np.intp]
) -> tuple[Dataset, list[Note]]:
    """The `rows` that `target` describes and, in a wide table, a note on the columns left out."""
    X, wide, reasons, told = data.X.numeric(), len(data.names) >= WIDE, dict[str, str](), []

    def leave_out(reason: str, unwanted: Mask) -> None:
        nonlocal X
        # What many columns have in common is the nature of the measurements.
        if 0 < unwanted.sum() <= max(4, _MANY * len(unwanted)):
            reasons.update(dict.fromkeys(names := list(compress(X.names, unwanted)), reason))
            X = X.select(np.flatnonzero(~unwanted))
            if wide and reason != IDENTIFIER:
                told.append(f"{listing(names)} ({reason})")

    leave_out(ROW_NUMBER, find_row_numbers(X, any_order=wide))
    if data.X.is_frame:
        leave_out(IDENTIFIER, _named_as_ids(X))
    X = X.take(rows)
    if wide:
        leave_out("clinical name", are_clinical(X.names))
        leave_out("determined by the target", _determined(X, outcome))
        leave_out("whole numbers among fractions", _whole_among_fractions(X))
    data = as_metadata(data, reasons)
    data = replace(data, obs=data.obs[rows], X=X)
    if not told:
        return data, []
    fact = f"Columns that are no measurements were left out: {'; '.join(told)}."
    warn(f"{fact} Name a column in {ref('features')} to keep it.")
    return data, [Note("features.metadata", "change", fact)]


def drop_constant_columns(data: Dataset) -> Dataset:
    lowest = highest = np.full(len(data.names), np.nan)
    for block in data.X.blocks():
        lowest = np.fmin(lowest, np.fmin.reduce(block))
        highest = np.fmax(highest, np.fmax.reduce(block))
    flat = {"all missing": np.isnan(lowest), "constant": lowest == highest}
    data = data.without({name: why for why in flat for name in compress(data.names, flat[why])})
    require_features(data.features, 2, data.X.shape[0])
    return data


def _named_as_ids(X: FeatureMatrix) -> Mask:
    found = np.zeros(X.shape[1], dtype=np.bool_)
    named = matching(X.names, ID_NAME)
    found[named] = are_whole(X.columns(named))
    return found


def _determined(X: FeatureMatrix, outcome: Outcome) -> Mask:
    """One value for each class, or for events and censoring; or amounts in the target's order."""
    return np.asarray(np.any([_functions_of(X, *each) for each in outcome.variables()], axis=0))


def _functions_of(X: FeatureMatrix, outcome: NDArray[Any], ordered: bool) -> Mask:
    def agree(values: Values, keys: NDArray[Any]) -> Mask:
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


def _whole_among_fractions(X: FeatureMatrix) -> Mask:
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
    found = none.copy()
    for positions, values in X.column_blocks(np.flatnonzero(whole)):
        whole[positions] = are_whole(values)
        faint = logged & (np.fmax.reduce(values) <= 4)
        found[positions] = whole[positions] & (_above_least(values) >= 3) & ~faint
    return found if found.sum() <= _FEW * (found | ~whole).sum() else none


def _above_least(values: Values) -> NDArray[np.intp]:
    finite = np.where(np.isinf(values), np.nan, values)  # The logarithm of a zero.
    return np.asarray((finite > np.fmin.reduce(finite)).sum(axis=0))
