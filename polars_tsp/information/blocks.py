"""Feature columns as blocks of categories that the kernels can tally."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[np.int32]
"""A category for each row: from 0 and below the number of rows, or −1 where it is missing."""


class Cells:
    """The rows that have a context and a target, sorted into a cell for each pair of values."""

    def __init__(self, context: Codes, target: Codes) -> None:
        known = np.flatnonzero((context >= 0) & (target >= 0))
        keys = context[known].astype(np.int64) * len(target) + target[known]
        order = np.argsort(keys, kind="stable")
        self.rows = known[order]

        self.starts = _run_starts(keys[order])
        self.group_starts = _run_starts(context[self.rows[self.starts[:-1]]])

    @cached_property
    def as_bits(self) -> tuple[NDArray[np.int64], NDArray[np.uint64], NDArray[np.int64]]:
        """The words that the cells touch, the rows in each as a mask, and each cell's start."""
        words = self.rows // 64
        entries = np.union1d(self.starts, _run_starts(words))
        row_bits = np.uint64(1) << (self.rows % 64).astype(np.uint64)
        masks = np.bitwise_or.reduceat(row_bits, entries[:-1])
        return words[entries[:-1]], masks, np.searchsorted(entries, self.starts)


@dataclass(frozen=True)
class BitBlock:
    """Boolean columns as words × columns, 64 rows to a word. A missing value is in neither."""

    true: NDArray[np.uint64]
    false: NDArray[np.uint64]
    n_rows: int

    @classmethod
    def of(cls, true: NDArray[np.bool_], known: NDArray[np.bool_] | None = None) -> Self:
        """From columns × rows; without `known`, nothing is missing."""
        n_rows = true.shape[1]
        ones = _pack(true)
        present = _pack(np.ones((1, n_rows), np.bool_) if known is None else known)
        return cls(ones & present, ~ones & present, n_rows)

    def __len__(self) -> int:
        return int(self.true.shape[1])

    @cached_property
    def blank(self) -> "BitBlock":
        """Constant columns with the same gaps; a single one if all have the same."""
        known = self.true | self.false
        if (known == known[:, :1]).all():
            known = known[:, :1].copy()
        return BitBlock(known, np.zeros_like(known), self.n_rows)

    def take(self, columns: NDArray[np.int64]) -> "BitBlock":
        return BitBlock(self.true.take(columns, 1), self.false.take(columns, 1), self.n_rows)

    def codes(self, column: int) -> Codes:
        true, false = (_unpack(bits[:, column], self.n_rows) for bits in (self.true, self.false))
        return (2 * true + false).astype(np.int32) - 1

    def tally(self, cells: Cells, weights: NDArray[np.int64], gini_unit: int) -> NDArray[np.int64]:
        from polars_tsp._kernels.information import tally_bits

        return tally_bits(
            self.true, self.false, *cells.as_bits, cells.group_starts, weights, gini_unit
        )


@dataclass(frozen=True)
class CodeBlock:
    """Columns × rows of `Codes`."""

    values: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def blank(self) -> "CodeBlock":
        """Constant columns with the same gaps; a single one if all have the same."""
        missing = self.values < 0
        if (missing == missing[:1]).all():
            missing = missing[:1]
        return CodeBlock(-missing.astype(np.int32))

    def take(self, columns: NDArray[np.int64]) -> "CodeBlock":
        return CodeBlock(self.values[columns])

    def codes(self, column: int) -> Codes:
        return np.asarray(self.values[column])

    def tally(self, cells: Cells, weights: NDArray[np.int64], gini_unit: int) -> NDArray[np.int64]:
        from polars_tsp._kernels.information import tally_codes

        return tally_codes(
            self.values, cells.rows, cells.starts, cells.group_starts, weights, gini_unit
        )


CategoryBlock: TypeAlias = BitBlock | CodeBlock


@dataclass(frozen=True)
class Categories:
    """All features of a call. `positions[b]` says which of them, in rising order, block b holds."""

    blocks: list[CategoryBlock]
    positions: list[NDArray[np.int64]]

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def codes(self, feature: int) -> Codes:
        return self.take(np.array([feature])).blocks[0].codes(0)

    def take(self, features: NDArray[np.int64]) -> "Categories":
        """Only these features, given in rising order, numbered anew."""
        blocks, positions = [], []
        for block, held in zip(self.blocks, self.positions, strict=True):
            columns = np.searchsorted(held, features).clip(max=len(held) - 1)
            if (here := np.flatnonzero(held[columns] == features)).size:
                blocks.append(block.take(columns[here]))
                positions.append(here)
        return Categories(blocks, positions)


def joint_codes(first: Codes, second: Codes) -> Codes:
    """A category for each pair of values, missing where either is."""
    _, codes = np.unique(first.astype(np.int64) * len(second) + second, return_inverse=True)
    return np.where((first < 0) | (second < 0), -1, codes).astype(np.int32)


def _run_starts(values: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each run of equal values, none of them negative, starts; then the length."""
    return np.flatnonzero(np.diff(values, prepend=-1, append=-2))


def _pack(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    n_columns, n_rows = flags.shape
    padded = np.zeros((n_columns, 8 * -(-n_rows // 64)), np.uint8)
    padded[:, : -(-n_rows // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return np.ascontiguousarray(padded.view("<u8").T, dtype=np.uint64)


def _unpack(words: NDArray[np.uint64], n_rows: int) -> NDArray[np.uint8]:
    return np.unpackbits(words.astype("<u8").view(np.uint8), count=n_rows, bitorder="little")
