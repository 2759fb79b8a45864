"""The numbers that a pair search compares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._parallel import spans
from polars_tsp.study.columns import Features, require_features
from polars_tsp.study.frames import numeric_matrix
from polars_tsp.study.ids import ROW_NUMBER, are_row_numbers

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Measurements:
    """Rows × features, NaN if missing. Read them a block of rows or a few columns at a time."""

    names: list[str]
    values: NDArray[np.float64]
    left_out: dict[str, str]

    @classmethod
    def of(cls, table: pl.DataFrame, chosen: Features, rows: NDArray[np.bool_]) -> Self:
        """The `chosen` columns in some `rows`."""
        require_features(chosen, 2, table.height)
        values = numeric_matrix(table, chosen.names)
        measurements = cls(chosen.names, values if rows.all() else values[rows], chosen.left_out)
        if chosen.named:
            return measurements
        # Beside sorted labels, a row number would win the search.
        return measurements.without(are_row_numbers(measurements.values), ROW_NUMBER)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], len(self.names)

    def block(self, start: int, stop: int) -> NDArray[np.float64]:
        """Some rows, perhaps read-only."""
        return self.values[start:stop]

    def blocks(self) -> Iterator[NDArray[np.float64]]:
        """All rows in turn."""
        return (self.block(*span) for span in spans(self.shape[0], _CELLS_AT_ONCE // self.shape[1]))

    def columns(self, positions: Sequence[int] | NDArray[np.integer]) -> NDArray[np.float64]:
        return self.values[:, positions]

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, values=self.values[rows])

    def without(self, unwanted: NDArray[np.bool_], reason: str) -> Self:
        if not unwanted.any():
            return self
        names = np.array(self.names, dtype=object)
        left_out = self.left_out | dict.fromkeys(names[unwanted], reason)
        kept = Features(names[~unwanted].tolist(), left_out, named=False)
        require_features(kept, 2, self.shape[0])
        return type(self)(kept.names, self.values[:, ~unwanted], left_out)

    def without_flat_columns(self) -> Self:
        present = self.without(np.isnan(np.fmin.reduce(self.values)), "all missing")
        flat = np.fmin.reduce(present.values) == np.fmax.reduce(present.values)
        return present.without(flat, "constant")
