"""The numbers that a pair search compares."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._frames import Columns, Features, choose_features, numeric_matrix, require_features

ROW_NUMBER = "row number"

_LEAST_NUMBERED_ROWS = 12


@dataclass(frozen=True)
class Measurements:
    names: list[str]
    values: NDArray[np.float64]
    """Rows × features, NaN if missing."""
    left_out: dict[str, str]

    @classmethod
    def of(
        cls,
        table: pl.DataFrame,
        features: Columns,
        *,
        exclude: Columns,
        reserved: Collection[str],
        rows: NDArray[np.bool_],
    ) -> Self:
        """The numeric features in the chosen `rows`."""
        chosen = choose_features(table, features, exclude=exclude, reserved=reserved)
        require_features(chosen, 2, table.height)
        values = numeric_matrix(table, chosen.names)
        measurements = cls(chosen.names, values if rows.all() else values[rows], chosen.left_out)
        if chosen.named:
            return measurements
        # Beside sorted labels, a row number would win the search.
        return measurements.without(_are_row_numbers(measurements.values), ROW_NUMBER)

    def without(self, unwanted: NDArray[np.bool_], reason: str) -> Self:
        if not unwanted.any():
            return self
        names = np.array(self.names, dtype=object)
        left_out = self.left_out | dict.fromkeys(names[unwanted], reason)
        kept = Features(names[~unwanted].tolist(), left_out, named=False)
        require_features(kept, 2, len(self.values))
        return type(self)(kept.names, self.values[:, ~unwanted], left_out)

    def without_flat_columns(self) -> Self:
        present = self.without(np.isnan(np.fmin.reduce(self.values)), "all missing")
        flat = np.fmin.reduce(present.values) == np.fmax.reduce(present.values)
        return present.without(flat, "constant")


def _are_row_numbers(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which columns hold whole numbers that rise strictly, over enough rows to rule out chance."""
    if len(values) < _LEAST_NUMBERED_ROWS:
        return np.zeros(values.shape[1], dtype=np.bool_)
    rising = _rise(values[:_LEAST_NUMBERED_ROWS])
    suspects = values[:, rising]
    rising[rising] = _rise(suspects) & (suspects == np.floor(suspects)).all(axis=0)
    return rising


def _rise(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray((values[1:] > values[:-1]).all(axis=0))
