"""qPCR cycles, of which more mean less. They are negated, and only once."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import are_whole
from polars_tsp.data.identifiers import is_identifier
from polars_tsp.data.vocabulary import are_clinical

_LEAST_RISING = 12
_CYCLES = 10, 50


def in_units(
    data: Dataset, units: str | None, others: Collection[str] = (), genes: Collection[str] = ()
) -> Dataset:
    """With values in which higher means more. `others` are known to be no features."""
    if units is None or data.units == "ct":
        return data
    if units != "ct":
        return replace(data, units=units)
    if not data.X.is_frame:
        return replace(data, X=data.X.mapped(lambda _, block: 0.0 - block), units=units)
    table, genes = data.X.table(), set(genes)
    columns = table.get_columns()
    for position, is_clinical in enumerate(are_clinical(table.columns)):
        column = columns[position]
        if not column.dtype.is_numeric() or column.name in others:
            continue
        if column.name in genes or not (is_clinical or _describes_samples(column)):
            values = 0.0 - column.cast(pl.Float64).to_numpy()
            columns[position] = pl.Series(column.name, values, nan_to_null=True)
    table = pl.DataFrame(columns)
    obs = table if data.is_whole_frame else data.obs
    return replace(data, obs=obs, X=replace(data.X, values=table), units=units)


def could_be_cycles(values: NDArray[np.float64]) -> bool:
    known = values[np.isfinite(values)]
    return bool(known.size and _CYCLES[0] <= known.min() and known.max() <= _CYCLES[1])


def _describes_samples(column: pl.Series) -> bool:
    """Ids, serial numbers and codes such as 0 and 1. No gene is seen after so few cycles."""
    values = column.cast(pl.Float64).drop_nulls().to_numpy()
    if not values.size or not are_whole(values):
        return False
    rises = len(values) >= _LEAST_RISING and (np.diff(values) > 0).all()
    return bool(rises or np.isin(values, (0, 1, 2)).all() or is_identifier(column))
