"""qPCR cycles, of which more mean less. They are negated, and only once."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import ref, warn
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import are_whole
from polars_tsp.data.identifiers import is_identifier
from polars_tsp.data.vocabulary import are_clinical

_LEAST_RISING = 12
_CYCLES = 10, 50
_LEAST_MEDIAN = 15
_PROBED_ROWS = 100


def in_units(
    data: Dataset, units: str | None, others: Collection[str] = (), genes: Collection[str] = ()
) -> Dataset:
    """With values in which higher means more. `others` are known to be no features."""
    if units is None or data.units == "ct":
        return data
    if units != "ct":
        return replace(data, units=units)
    if not data.X.is_frame:
        if _are_negated(data.X.block(0, _PROBED_ROWS)):
            return already_negated(data)
        return replace(data, X=data.X.mapped(lambda _, block: 0.0 - block), units=units)
    table, genes = data.X.table(), set(genes)
    columns, heads = table.get_columns(), []
    for position, is_clinical in enumerate(are_clinical(table.columns)):
        column = columns[position]
        if not column.dtype.is_numeric() or column.name in others:
            continue
        if column.name in genes or not (is_clinical or _describes_samples(column)):
            values = column.cast(pl.Float64).to_numpy()
            columns[position] = pl.Series(column.name, 0.0 - values, nan_to_null=True)
            heads.append(values[:_PROBED_ROWS])
    if _are_negated(np.array(heads)):
        return already_negated(data)
    table = pl.DataFrame(columns)
    obs = table if data.is_whole_frame else data.obs
    return replace(data, obs=obs, X=replace(data.X, values=table), units=units)


def already_negated(data: Dataset) -> Dataset:
    warn(f"These cycles have been negated already. Give {ref('units')} only once.")
    return replace(data, units="ct")


def _are_negated(values: NDArray[np.float64]) -> bool:
    """As in a frame that was read as cycles, and then saved or stacked. No ΔCt lies so low."""
    known = values[np.isfinite(values)]
    return bool(known.size and np.median(known) <= -_LEAST_MEDIAN)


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
