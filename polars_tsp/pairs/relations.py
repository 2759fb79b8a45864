"""Kendall's transform, which compares the rows of a feature as `transform` compares features."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.options import takes
from polars_tsp._core.parallel import Running, blocks_of
from polars_tsp.data.columns import choose_features, require_features
from polars_tsp.data.convert import collect
from polars_tsp.data.dataset import Source
from polars_tsp.data.frames import cells_of, is_nominal
from polars_tsp.pairs.columns import as_columns, as_table, dense_ranks
from polars_tsp.pairs.options import FeatureOptions
from polars_tsp.stats.arrays import Reals

RELATIONS = pl.Enum(["<", ">", "="])


@dataclass(frozen=True, kw_only=True)
class KendallOptions(Running, FeatureOptions):
    pass


@takes(KendallOptions)
def kendall(frame: Source, options: KendallOptions) -> pl.DataFrame:
    """A row for each two rows i ≠ j, with how each feature of i compares: praznik's `kTransform`.

    i varies slowest, and a missing value gives null. Text, Categorical and Enum columns may have
    two levels, which compare in sorted or declared order.

    >>> kendall(pl.DataFrame({"p": [5, 1, 5]}))["p"].to_list()
    ['>', '=', '<', '<', '=', '>']
    """
    table = collect(as_table(frame, options, options.exclude))
    chosen = choose_features(table, options.features, exclude=options.exclude, categories=True)
    n = table.height
    require_features(chosen, 1, n)
    if n < 2:
        raise InputError("Kendall's transform compares rows, and the table has only one.")
    require_memory(
        n * n * (6 + 1.2 * len(chosen.names)),
        f"Comparing {n:,} rows in {len(chosen.names):,} features",
        "Use fewer rows or features.",
    )
    values = np.array([_ordered(table[name]) for name in chosen.names])

    def compare(span: tuple[int, int]) -> list[pl.Series]:
        return as_columns(_relations(values[slice(*span)]), chosen.names[slice(*span)])

    parts = options.runner.map(compare, blocks_of(len(values), n * n, share=1 / 4))
    return pl.DataFrame([column for part in parts for column in part])


@takes(FeatureOptions)
def kendall_inverse(frame: Source, options: FeatureOptions) -> pl.DataFrame:
    """Each original row's rank by its wins and ties in a Kendall transform: praznik's `kInverse`.

    A numeric column holds scores for "greater". A row without any relation gets null.

    >>> kendall_inverse(kendall(pl.DataFrame({"p": [5, 1, 5, 9]})))["p"].to_list()
    [2.5, 1.0, 2.5, 4.0]
    """
    table = collect(as_table(frame, options, options.exclude))
    chosen = choose_features(table, options.features, exclude=options.exclude, categories=True)
    require_features(chosen, 1, n_rows=0)
    n = math.isqrt(table.height) + 1
    if n * (n - 1) != table.height:
        raise InputError(
            f"A Kendall transform of n rows has n × (n − 1), and {table.height:,} is no such "
            "number. Pass all its rows, in their order."
        )
    totals = pl.DataFrame({str(f): _totals(table, name, n) for f, name in enumerate(chosen.names)})
    ranks = totals.select(pl.all().fill_nan(None).rank())
    ranks.columns = chosen.names
    return ranks


def _ordered(column: pl.Series) -> Reals:
    """Doubles in the column's order, NaN where it is missing."""
    if column.dtype.is_float():
        return np.asarray(column.to_numpy(), np.float64)
    (ranks,) = dense_ranks([column])
    if is_nominal(column.dtype) and ranks.max() > 1:
        raise InputError(
            f"Column {column.name!r} has more than two levels, which have no order. Give it as "
            f"numbers, or leave it out with {ref('exclude')}."
        )
    return np.where(ranks < 0, np.nan, ranks)


def _relations(values: Reals) -> pl.Series:
    """Column after column."""
    n = values.shape[1]
    own, other = values[:, :, None], values[:, None]
    codes = (own >= other).view(np.uint8)
    codes += own == other
    if np.isnan(values).any():
        codes[np.isnan(own) | np.isnan(other)] = len(RELATIONS.categories)
    # In rows of n + 1, the diagonal is the last column.
    codes = codes.reshape(-1, n * n)[:, 1:].reshape(-1, n - 1, n + 1)[..., :n]
    return pl.Series(codes.ravel()).cat.to(RELATIONS, strict=False)


def _totals(table: pl.DataFrame, name: str, n: int) -> Reals:
    column = cells_of(table, name)
    if is_nominal(column.dtype):
        if column.dtype != RELATIONS:
            column = column.cast(pl.String).cast(RELATIONS, strict=False)
        if column.null_count() > table[name].null_count():
            raise InputError(
                f"Column {name!r} holds more than '<', '>' and '='. Pass what `kendall` returns, "
                f"or leave it out with {ref('exclude')}."
            )
        codes = column.to_physical().to_numpy()
        points = 1 + 2 * (codes == 1).view(np.uint8) + (codes == 2)
        if not column.has_nulls():
            return np.asarray(points.reshape(n, n - 1).sum(axis=1, dtype=np.uint32), np.float64)
        points = np.where(np.isnan(codes), np.nan, points)
    else:
        points = column.cast(pl.Float64).to_numpy()
    by_row = points.reshape(n, n - 1)
    return np.where(np.isnan(by_row).all(axis=1), np.nan, np.nansum(by_row, axis=1))
