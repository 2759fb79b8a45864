"""Feature columns as blocks of categories that the kernels can count."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Codes, Indices

if TYPE_CHECKING:
    from polars_tsp._kernels.information.cells import Cells


@dataclass(frozen=True)
class BitBlock:
    """Columns of few categories, as categories × words × columns, 64 rows to a word."""

    planes: NDArray[np.uint64]
    n_rows: int

    @classmethod
    def of(cls, codes: NDArray[np.integer]) -> "BitBlock":
        """From columns × rows."""
        from polars_tsp._kernels.information.binning import fill_planes

        n_columns, n_rows = codes.shape
        padded = np.full((n_columns, -(-n_rows // 64) * 64), -1, np.int8)
        padded[:, :n_rows] = codes
        planes = np.empty((max(1, codes.max() + 1), padded.shape[1] // 64, n_columns), np.uint64)
        fill_planes(padded, planes)
        return cls(planes, n_rows)

    def __len__(self) -> int:
        return int(self.planes.shape[2])

    @cached_property
    def blank(self) -> "BitBlock":
        """Constant columns with the same gaps; a single one if all have the same."""
        known = np.bitwise_or.reduce(self.planes, keepdims=True)
        same = (known == known[..., :1]).all()
        return BitBlock(known[..., :1].copy() if same else known, self.n_rows)

    def take(self, columns: Indices) -> "BitBlock":
        return BitBlock(self.planes.take(columns, 2), self.n_rows)

    def codes(self, columns: Indices) -> Codes:
        words = np.ascontiguousarray(self.planes[..., columns].swapaxes(1, 2), "<u8")
        bits = np.unpackbits(words.view(np.uint8), axis=2, count=self.n_rows, bitorder="little")
        bits *= np.arange(1, len(bits) + 1, dtype=np.uint8)[:, None, None]
        return np.asarray(bits.max(axis=0), np.int32) - 1

    def sums(self, cells: "Cells", weights: NDArray[np.int64], unit: int) -> NDArray[np.int64]:
        from polars_tsp._kernels.information.entropy_sums import sums_of_planes

        return sums_of_planes(self.planes, cells, weights, unit)


@dataclass(frozen=True)
class CodeBlock:
    """Columns × rows of `Codes`."""

    values: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[1])

    @cached_property
    def blank(self) -> BitBlock:
        return BitBlock.of(np.minimum(self.values, 0)).blank

    def take(self, columns: Indices) -> "CodeBlock":
        return CodeBlock(self.values[columns])

    def codes(self, columns: Indices) -> Codes:
        return self.values[columns]

    def sums(self, cells: "Cells", weights: NDArray[np.int64], unit: int) -> NDArray[np.int64]:
        from polars_tsp._kernels.information.entropy_sums import sums_of_codes

        return sums_of_codes(self.values, cells, weights, unit)


CategoryBlock: TypeAlias = BitBlock | CodeBlock


@dataclass(frozen=True)
class Categories:
    """All features of a call. `positions[b]` says which of them, in rising order, block b holds."""

    blocks: list[CategoryBlock]
    positions: list[Indices]

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    @property
    def n_rows(self) -> int:
        return self.blocks[0].n_rows

    def codes(self, features: Indices) -> Codes:
        """Features × rows, for features given in rising order."""
        codes = np.empty((len(features), self.n_rows), np.int32)
        for block, columns, here in self._find(features):
            codes[here] = block.codes(columns)
        return codes

    def take(self, features: Indices) -> "Categories":
        """Only these features, given in rising order, numbered anew."""
        found = self._find(features)
        return Categories([b.take(columns) for b, columns, _ in found], [at for _, _, at in found])

    def _find(self, features: Indices) -> list[tuple[CategoryBlock, Indices, Indices]]:
        """The blocks that hold any of them, which columns those are, and which of `features`."""
        found = []
        for block, held in zip(self.blocks, self.positions, strict=True):
            columns = np.minimum(held.searchsorted(features), len(held) - 1)
            if (here := np.flatnonzero(held[columns] == features)).size:
                found.append((block, columns[here], here))
        return found


def joint_codes(first: Codes, second: Codes) -> Codes:
    """A category for each pair of values, missing where either is."""
    _, codes = np.unique(first.astype(np.int64) * (second.max() + 1) + second, return_inverse=True)
    return np.where((first < 0) | (second < 0), -1, codes).astype(np.int32)
