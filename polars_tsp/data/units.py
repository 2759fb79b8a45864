"""qPCR cycles, of which more mean less. They are negated, and only once."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import ref, warn
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import are_whole
from polars_tsp.data.identifiers import is_identifier
from polars_tsp.data.vocabulary import are_clinical

_LEAST_RISING = 12
_CYCLES = 10, 50
_BEYOND_DELTA_CT = 15
_PROBED_GENES = 200


def in_units(
    data: Dataset,
    units: str | None,
    others: Collection[str] = (),
    genes: Collection[str] = (),
    *,
    was_negated: bool = False,
) -> Dataset:
    """With values in which higher means more. `others` are known to be no features."""
    if units is None or data.units == "ct":
        return data
    if units != "ct":
        return replace(data, units=units)
    if not data.X.is_frame:
        signs = _signs(data.X.columns(range(min(_PROBED_GENES, len(data.names)))), was_negated)
        X = data.X.mapped(lambda rows, block: 0.0 + signs[rows, None] * block)
        return replace(data, X=X, units=units)
    table, genes = data.X.table(), set(genes)
    columns, cycles = table.get_columns(), {}
    for position, is_clinical in enumerate(are_clinical(table.columns)):
        column = columns[position]
        if not column.dtype.is_numeric() or column.name in others:
            continue
        if column.name in genes or not (is_clinical or _describes_samples(column)):
            cycles[position] = column.cast(pl.Float64).to_numpy()
    probed = np.reshape([*cycles.values()][:_PROBED_GENES], (-1, table.height))
    signs = _signs(probed.T, was_negated)
    for position, values in cycles.items():
        columns[position] = pl.Series(
            columns[position].name, 0.0 + signs * values, nan_to_null=True
        )
    table = pl.DataFrame(columns)
    obs = table if data.is_whole_frame else data.obs
    return replace(data, obs=obs, X=replace(data.X, values=table), units=units)


def _signs(values: NDArray[np.float64], was_negated: bool) -> NDArray[np.float64]:
    """For each row, −1 if it has yet to be negated, and else 1.

    A frame that is saved or stacked forgets that, but no ΔCt lies as far from 0 as cycles do.
    """
    half = np.count_nonzero(~np.isnan(values), axis=1) / 2
    far_below = np.count_nonzero(values <= -_BEYOND_DELTA_CT, axis=1) > half
    far_above = np.count_nonzero(values >= _BEYOND_DELTA_CT, axis=1) > half
    if (done := ~far_above if was_negated else far_below).any():
        warn(
            f"The cycles of {done.sum():,} of {counted(len(done), 'sample')} were negated already, "
            f"and were left so. Give {ref('units')} only once."
        )
    return np.where(done, 1.0, -1.0)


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
