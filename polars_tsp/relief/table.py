"""Feature columns as Relief sees them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import blocks_of, spans
from polars_tsp._kernels.relief import TILE
from polars_tsp.data.frames import as_matrix, is_nominal, python_types
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Codes, Indices, Reals

EPSILON = 1e-7

_BYTES_A_VALUE = 32
_MOST_CELLS = 5
_ROWS_A_CELL = 5


@dataclass(frozen=True)
class ReliefTable:
    """Features × rows, NaN where missing. A nominal feature holds the numbers of its levels."""

    values: Reals
    levels: Indices
    """How many levels each feature declares; 0 if it is numeric."""
    minimum: Reals
    extent: Reals
    """Largest minus smallest value, NaN if there is none. A sample of rows keeps the table's."""

    @classmethod
    def of(cls, values: Reals, levels: Indices) -> Self:
        # Writable and contiguous, as numba would compile again for any other kind of array.
        values = np.require(values, np.float64, ["C", "W"])
        minimum = np.fmin.reduce(values, axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            return cls(values, levels, minimum, np.fmax.reduce(values, axis=1) - minimum)

    @property
    def n_features(self) -> int:
        return int(self.values.shape[0])

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[1])

    def sample(self, rows: Indices) -> Self:
        return replace(self, values=self.values.take(rows, axis=1))

    def subset(self, rows: NDArray[np.bool_]) -> Self:
        """The table as if it had only these rows."""
        return self if rows.all() else self.of(self.values.compress(rows, axis=1), self.levels)

    def select(self, features: NDArray[np.bool_]) -> Self:
        if features.all():
            return self
        return type(self)(*(getattr(self, part.name)[features] for part in fields(self)))

    def spans(self) -> list[tuple[int, int]]:
        """Runs of features that numpy gets through quickly."""
        return blocks_of(self.n_features, self.n_rows)

    @cached_property
    def has_values(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.minimum)

    @cached_property
    def complete(self) -> bool:
        return not np.isnan(self.values.min(initial=0))

    @cached_property
    def boolean(self) -> bool:
        """Whether every value is 0 or 1."""
        parts = (self.values[a:b] for a, b in self.spans())
        return bool((self.extent <= 1).all()) and all(((p == 0) | (p == 1)).all() for p in parts)

    @property
    def divisor(self) -> Reals:
        """The extent, but never 0."""
        return np.where(self.extent > 0, self.extent, EPSILON)

    @cached_property
    def cells(self) -> tuple[Codes, Indices, Indices]:
        """Each value's cell, where each feature's cells start, and where values are missing."""
        numeric = self.levels == 0
        bins = min(_MOST_CELLS, max(2, self.n_rows // _ROWS_A_CELL))
        counts = np.where(numeric, bins, self.levels)
        starts = np.concatenate([[0], np.cumsum(counts + 1)])
        origin = np.where(numeric, self.minimum, 0)
        width = np.where(numeric, self.divisor / bins * 1.000001, 1)
        cells, missing = np.empty(self.values.shape, np.int32), []
        for a, b in self.spans():
            position = (self.values[a:b] - origin[a:b, None]) / width[a:b, None]
            cells[a:b] = np.fmin(position, counts[a:b, None]).astype(np.int32) + starts[a:b, None]
            missing.append(np.flatnonzero(np.isnan(position)) + a * self.n_rows)
        return cells, starts, np.concatenate(missing)

    @cached_property
    def tiles(self) -> Reals:
        """The values as tiles × rows × TILE features, padded with zeros."""
        from polars_tsp._kernels.lanes import aligned_zeros

        tiles = aligned_zeros((-(-self.n_features // TILE), self.n_rows, TILE), np.float64)
        for tile, (start, stop) in zip(tiles, spans(self.n_features, TILE), strict=True):
            tile[:, : stop - start] = self.values[start:stop].T
        return tiles


def require_room(n_rows: int, n_features: int, remedy: str) -> None:
    require_memory(
        _BYTES_A_VALUE * n_rows * (n_features + TILE),
        f"Relief on {n_rows:,} rows and {n_features:,} features",
        remedy,
    )


def relief_table(X: FeatureMatrix) -> ReliefTable:
    """Text, Categorical and Enum features as nominal, and the others as numeric."""
    names, n_rows = X.names, X.shape[0]
    require_room(n_rows, len(names), "Use fewer rows or features, or a larger machine.")
    levels = np.zeros(len(names), np.int64)
    if X.is_frame:
        frame = X.values[names]
        if str in python_types(frame):
            columns, levels[:] = zip(*map(_numbered, frame), strict=True)
            frame = pl.DataFrame(list(columns))
    values = (as_matrix(frame) if X.is_frame else X.dense()).T
    table = ReliefTable.of(values, levels)
    for f in np.flatnonzero(table.has_values & ~np.isfinite(table.extent))[:1]:
        row = np.nanargmax(np.abs(values[f]))
        raise InputError(
            f"Column {names[f]!r} holds {values[f, row]} in row {row + 1}, and Relief needs a "
            "finite range. Replace infinite values with null, or leave it out with "
            f"{ref('exclude')}."
        )
    return table


def _numbered(column: pl.Series) -> tuple[pl.Series, int]:
    """A nominal column as level numbers, and how many levels it has."""
    dtype: Any = column.dtype
    if not is_nominal(dtype):
        return column, 0
    if not isinstance(dtype, pl.Enum):
        column = column.cast(pl.String)
        dtype = pl.Enum(column.alias("cells").drop_nulls().unique().sort())
    return column.alias("cells").cast(dtype).to_physical().alias(column.name), len(dtype.categories)
