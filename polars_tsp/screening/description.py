"""What pairs say about the target: which class they favour and mark, and how often they hold."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.ranks import share_of
from polars_tsp.study.null_model import NullModel

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks

_EQUAL = 9  # Decimals, past which two classes tie and the first is named.


@dataclass(frozen=True)
class ClassContrasts:
    """Tells the class in which a column is highest, once the design is allowed for."""

    names: list[str]
    members: Reals
    """Rows × classes: each row's weight in its class."""
    contrasts: Reals
    """The same, less what the design explains."""

    @classmethod
    def of(cls, model: NullModel) -> Self:
        return cls(*model.outcome.directions(model.projection))

    def highest(self, values: Reals) -> NDArray[np.intp]:
        """For each of columns × rows, in which NaN is missing."""
        centred, known = _centred(values)
        sizes = self.members.sum(axis=0) if known.all() else known @ self.members
        means = np.where(sizes > 0, centred @ self.contrasts / np.maximum(sizes, 1e-9), -np.inf)
        return np.asarray(means.round(_EQUAL).argmax(axis=1))

    def most_distinct(self, values: Reals) -> NDArray[np.intp]:
        """The class that each column sets furthest apart from the rest."""
        spread = np.maximum((self.contrasts * (self.members > 0)).sum(axis=0), 1e-9)
        apart = (_centred(values)[0] @ self.contrasts) ** 2 / spread
        return np.asarray(apart.round(_EQUAL).argmax(axis=1))

    def favours(self, ranks: "Ranks", pairs: NDArray[np.void], runner: Runner) -> pl.Series:
        """The class with the highest mean of sign(a − b)."""
        blocks = in_blocks(pairs, ranks)
        found = runner.map(lambda some: self.highest(ranks.signs(some["a"], some["b"])), blocks)
        return self.named(np.concatenate(found))

    def named(self, positions: NDArray[np.intp]) -> pl.Series:
        return pl.Series(self.names).gather(positions)


def in_blocks(pairs: NDArray[np.void], ranks: "Ranks") -> list[NDArray[np.void]]:
    """At least one block, even of no pairs."""
    return [pairs[a:b] for a, b in blocks_of(len(pairs), ranks.n_rows, 1 / 8)] or [pairs]


def shares(signs: Reals, codes: NDArray[np.int16], names: list[str]) -> dict[str, Reals]:
    """Of the rows with both values: how often a > b and a = b in each class, and a = b in all."""
    members = codes[:, None] == np.arange(len(names))
    above, equal = (share_of(holds, signs, members).T for holds in (signs > 0, signs == 0))
    tied = "share_tied"
    while tied.removeprefix("share_") in names:
        tied += "_"
    return {
        **{f"share_{name}": share for name, share in zip(names, above, strict=True)},
        tied: (signs == 0).sum(axis=1) / (~np.isnan(signs)).sum(axis=1),
        **{f"tied_{name}": share for name, share in zip(names, equal, strict=True)},
    }


def _centred(values: Reals) -> tuple[Reals, Mask]:
    """Missing values become the mean of the others. The contrasts ignore a constant."""
    if (known := ~np.isnan(values)).all():
        return values, known
    means = np.nansum(values, axis=1, keepdims=True) / np.maximum(
        known.sum(axis=1, keepdims=True), 1
    )
    return np.where(known, values - means, 0), known
