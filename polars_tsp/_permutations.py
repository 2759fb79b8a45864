"""Permuted labelings, and the p-values that they give."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._frames import cells_of, require_column
from polars_tsp._rng import RStream
from polars_tsp._target import Target, refuse_lookalike_labels
from polars_tsp.errors import InputError, OptionError

# Scores that are equal on paper can differ in their last bits, and must count as equal.
ROUNDING = 1e-12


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


def draw_permutations(stream: RStream, groups: NDArray[np.int32], count: int) -> NDArray[np.int32]:
    """`count` row orders; `labels[orders[p]]` is labeling p. With one group, R's `sample(y)`."""
    by_group = np.argsort(groups, kind="stable").astype(np.int32)
    shuffles = stream.shuffles(np.bincount(groups).tolist(), count)
    if not groups.any():
        return shuffles
    orders = np.empty_like(shuffles)
    orders[:, by_group] = by_group[shuffles]
    return orders


def p_values(observed: NDArray[np.float64], null: NDArray[np.float64]) -> NDArray[np.float64]:
    """(1 + null scores at or above each observed one) / (1 + null scores); 1 where it is NaN."""
    ordered = np.sort(np.where(np.isnan(null), -np.inf, null), axis=None)
    known = np.where(np.isnan(observed), -np.inf, observed)
    below = np.searchsorted(ordered, less_rounding(known), side="left")
    return (1 + ordered.size - below) / (1 + ordered.size)


def less_rounding(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """The least values that still count as equal to `scores`."""
    return scores - ROUNDING * np.maximum(1.0, np.abs(scores))
