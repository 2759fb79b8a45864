"""Numeric columns that are no measurements: beside the labels, any of them could win the search."""

from dataclasses import replace
from itertools import compress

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
from polars_tsp.stats.arrays import Mask
from polars_tsp.study.metadata.signs import unlike_measurements
from polars_tsp.study.metadata.values import are_determined, are_rising, whole_among_fractions
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.subsample import WIDE

_FEW, _MANY = 0.1, 0.3
_LEAST_FEATURES = 10


def drop_metadata_columns(
    data: Dataset, outcome: Outcome, rows: NDArray[np.intp]
) -> tuple[Dataset, list[Note]]:
    """The `rows` that `outcome` describes, and a note on the columns left out."""
    X, reasons, told = data.X.numeric(), dict[str, str](), []
    wide, panel = len(data.names) >= WIDE, len(data.names) >= _LEAST_FEATURES

    def leave_out(found: dict[str, str], *, tell: bool = True) -> None:
        nonlocal X
        found = {name: why for name, why in found.items() if name not in data.listed}
        # What many columns have in common is the nature of the measurements.
        if 0 < len(found) <= max(4, _MANY * len(X.names)):
            reasons.update(found)
            X = X.select([at for at, name in enumerate(X.names) if name not in found])
            for why in dict.fromkeys(found.values()) if tell else ():
                told.append(f"{listing([name for name in found if found[name] == why])} ({why})")

    def because(reason: str, unwanted: Mask) -> dict[str, str]:
        return dict.fromkeys(compress(X.names, unwanted), reason)

    leave_out(because(ROW_NUMBER, find_row_numbers(X, any_order=wide)), tell=wide)
    if data.X.is_frame:
        leave_out(because(IDENTIFIER, _named_as_ids(X)), tell=False)
    X = X.take(rows)
    if wide:
        leave_out(because("clinical name", are_clinical(X.names)))
        leave_out(because("determined by the target", are_determined(X, outcome)))
        leave_out(because("whole numbers among fractions", whole_among_fractions(X, _FEW)))
    if panel and not outcome.follows_rows():  # Then a gene too can rise with the rows.
        leave_out(because("serial number", are_rising(X)))
    if panel:
        leave_out(unlike_measurements(X, outcome))
    data = as_metadata(data, reasons)
    data = replace(data, obs=data.obs[rows], X=X)
    if not told:
        return data, []
    fact = f"Columns that are no measurements were left out: {'; '.join(told)}."
    warn(f"{fact} To keep one, list it with the measurements in {ref('features')}.")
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
