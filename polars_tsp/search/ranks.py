"""Ranks within each sample: all that a comparison of two columns needs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import Runner, spans
from polars_tsp._kernels.lanes import aligned_zeros
from polars_tsp._kernels.search.ranks import fill_doubled_ranks
from polars_tsp._kernels.search.sides import ROW_WORD
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Reals

_RANKS_A_CACHE_LINE = 16


@dataclass(frozen=True)
class Ranks:
    doubled: NDArray[np.int32]
    """Columns × rows, padded with zeros: twice the average rank in the row, 0 if missing."""
    n_rows: int
    has_gaps: bool
    has_ties: bool

    @property
    def n_columns(self) -> int:
        return len(self.doubled)

    @property
    def real_rows(self) -> NDArray[np.uint32]:
        """A bit for each row that is not padding."""
        real = np.arange(self.doubled.shape[1]) < self.n_rows
        return np.packbits(real, bitorder="little").view(np.uint32)

    @classmethod
    def of(cls, values: FeatureMatrix | Reals, runner: Runner) -> Self:
        """Rank rows × columns in which NaN is missing."""
        n_rows, n_columns = values.shape
        doubled = _blank(n_columns, n_rows)

        def rank_rows(span: tuple[int, int]) -> tuple[bool, bool]:
            rows = values[slice(*span)] if isinstance(values, np.ndarray) else values.block(*span)
            block = np.array(rows, order="C")
            gaps = np.isnan(block)
            has_gaps = bool(gaps.any())
            # numpy's fast sort gives way to a slow one at the first NaN.
            orders = np.argsort(np.where(gaps, np.inf, block) if has_gaps else block, axis=1)
            ranks = np.empty(block.shape, dtype=np.int32)
            has_ties = fill_doubled_ranks(block, orders, ranks)
            doubled[:, slice(*span)] = ranks.T
            return has_gaps, has_ties

        seen = runner.map(rank_rows, spans(n_rows, _RANKS_A_CACHE_LINE), "Ranking samples")
        has_gaps, has_ties = np.any(seen, axis=0).tolist()
        return cls(doubled, n_rows, has_gaps, has_ties)

    def take(self, rows: NDArray[np.intp]) -> Self:
        """The ranks of some rows."""
        doubled = _blank(self.n_columns, len(rows))
        doubled[:, : len(rows)] = self.doubled[:, rows]
        return type(self)(doubled, len(rows), self.has_gaps, self.has_ties)

    def take_columns(self, columns: NDArray[np.intp]) -> Self:
        doubled = _blank(len(columns), self.n_rows)
        np.take(self.doubled, columns, axis=0, out=doubled, mode="clip")
        return replace(self, doubled=doubled)

    def fractions(self, columns: slice | NDArray[np.int32]) -> Reals:
        """Columns × rows: the rank in the row over half the number of columns, NaN if missing."""
        doubled = self.doubled[columns, : self.n_rows]
        return np.where(doubled > 0, doubled / self.n_columns, np.nan)

    def compare(self, a: NDArray[np.int32], b: NDArray[np.int32]) -> NDArray[np.int8]:
        """Rows × pairs: 1 where column a ≥ column b, 0 where it is less, −1 if one is missing."""
        first, second = self.doubled[a, : self.n_rows], self.doubled[b, : self.n_rows]
        at_least = (first >= second).astype(np.int8)
        if self.has_gaps:
            at_least[(first == 0) | (second == 0)] = -1
        return at_least.T

    def signs(self, a: NDArray[np.int32], b: NDArray[np.int32]) -> Reals:
        """Pairs × rows: the sign of a − b, NaN if one is missing."""
        first, second = self.doubled[a, : self.n_rows], self.doubled[b, : self.n_rows]
        signs: Reals = np.sign(first - second).astype(np.float64)
        if self.has_gaps:
            signs[(first == 0) | (second == 0)] = np.nan
        return signs


def _blank(n_columns: int, n_rows: int) -> NDArray[np.int32]:
    padded = -(-n_rows // ROW_WORD) * ROW_WORD
    require_memory(
        # The search takes up to as much again for its own arrangement of the ranks.
        8 * n_columns * padded,
        f"A search of {n_rows:,} rows × {n_columns:,} features",
        "Use fewer rows or features, or a larger machine.",
    )
    return aligned_zeros((n_columns, padded), np.int32)
