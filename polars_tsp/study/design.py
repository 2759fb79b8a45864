"""How the samples of a study belong together."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.errors import InputError, OptionError
from polars_tsp.study.columns import require_column
from polars_tsp.study.frames import cells_of
from polars_tsp.study.target import Target, refuse_lookalike_labels


@dataclass(frozen=True)
class Design:
    strata: NDArray[np.int32]
    """Each row's stratum, from 0."""

    def take(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(np.unique(self.strata[rows], return_inverse=True)[1].astype(np.int32))


def read_strata(
    table: pl.DataFrame,
    strata: str | None,
    target: Target,
    rows: NDArray[np.bool_],
    *,
    permuted: bool = True,
) -> NDArray[np.int32]:
    """The stratum of each of the chosen `rows`, numbered in order of first appearance.

    Strata within which the target is to be `permuted` must let it change.
    """
    if strata is None:
        return np.zeros(np.count_nonzero(rows), dtype=np.int32)
    column = cells_of(table, require_column(table.columns, strata, "strata"))
    if strata == target.name:
        raise OptionError(f"strata and target are both {strata!r}. strata names the batches.")
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if (empty := np.flatnonzero(column.is_null().to_numpy() & rows)).size:
        raise InputError(
            f"The strata column {strata!r} is empty in row {empty[0] + 1}. "
            "Give each row a stratum, or drop the row."
        )
    column = column.filter(pl.Series(rows))
    labels = column.cast(pl.String)
    distinct = labels.unique(maintain_order=True)
    if not isinstance(column.dtype, pl.Enum):
        refuse_lookalike_labels(distinct, strata)
    groups = labels.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int32)
    labelled = target.present[rows]
    if permuted and not _can_change(target.values[rows][labelled], groups[labelled]):
        raise InputError(
            f"Each stratum of {strata!r} has only one value of {target.name!r}, so no permutation "
            "within strata changes the labels: batch and target cannot be told apart. Use strata "
            "that mix the target's values."
        )
    return groups


def _can_change(labels: NDArray[Any], groups: NDArray[np.int32]) -> bool:
    """Whether any permutation within groups changes the labels."""
    some_label = np.zeros(groups.max() + 1, dtype=labels.dtype)
    some_label[groups] = labels
    return bool((labels != some_label[groups]).any())
