"""The columns of a table that has no roles yet, among which a time and its status are sought."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from polars_tsp._core.errors import InputError
from polars_tsp.data.columns import require_column
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import cells_of, is_scalar, schema_of
from polars_tsp.data.vocabulary import names_an_event

_ENDS = 30  # Clinical columns stand before or after the genes, or beside the target.


def cells_named(data: Dataset, name: str, option: str) -> pl.Series:
    require_column([*data.obs.columns, *data.annotations.columns], name, option)
    column = cells_of(data.annotations if name in data.annotations.columns else data.obs, name)
    if column.dtype == pl.Duration:
        raise InputError(f"Column {name!r} holds durations. Give it numbers, by .dt.total_days().")
    if not is_scalar(column.dtype):
        raise InputError(f"Column {name!r} has type {column.dtype}. Cast it to text or a number.")
    return column


def described(data: Dataset, target: str) -> Iterator[tuple[str, pl.Series]]:
    """The other columns that could describe the samples, without a look at each of 60,000 genes."""
    for table in (data.annotations, data.obs):
        schema = schema_of(table)
        own = table.get_column_index(target) if target in schema else 0
        has_genes = table is data.X.values
        for position, (name, dtype) in enumerate(schema.items()):
            is_near = min(position, len(schema) - position, abs(position - own)) <= _ENDS
            is_gene = has_genes and dtype.is_numeric() and not is_near
            if (not is_gene or names_an_event(name)) and name != target and is_scalar(dtype):
                yield name, cells_of(table, name)


def with_column(data: Dataset, column: pl.Series) -> Dataset:
    """With this column in place of its namesake."""
    if column.name not in data.obs.columns:
        return set_aside(data, column)
    obs = data.obs.clone().replace_column(data.obs.get_column_index(column.name), column)
    return _with_obs(data, obs)


def set_aside(data: Dataset, column: pl.Series) -> Dataset:
    """With a column among the annotations, where it can be no feature."""
    if column.name in data.obs.columns:
        data = _with_obs(data, data.obs[[name for name in data.obs.columns if name != column.name]])
    annotations = pl.DataFrame({**data.annotations.to_dict(), column.name: column})
    return replace(data, annotations=annotations)


def _with_obs(data: Dataset, obs: pl.DataFrame) -> Dataset:
    return replace(data, obs=obs, X=Dataset.of(obs).X if data.is_whole_frame else data.X)
