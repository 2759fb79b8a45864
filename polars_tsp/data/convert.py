"""Frames, arrays, and the tables of pandas, Arrow and AnnData, none of which is imported."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.checks import listing, repeated
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.options import Options
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.identifiers import as_ids
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import unused_name

_INDEX = "sample"


def convert(source: Any, asked: Options | str | None = None) -> Dataset:
    """Any table in memory, with at least one row and as yet no roles."""
    layer = getattr(asked, "layer", None) if isinstance(asked, Options) else asked
    if hasattr(source, "obs") and hasattr(source, "var_names"):
        source = _from_anndata(source, layer)
    if layer is not None and not (isinstance(source, Dataset) and source.layer == layer):
        raise no_layers()
    data = source if isinstance(source, Dataset) else Dataset.of(_as_frame(source))
    if data.X.shape[0] == 0:
        raise InputError("The table has no rows. Check the file and any filter before this call.")
    return data


def collect(source: Any) -> pl.DataFrame:
    return convert(source).frame()


def from_matrix(values: Any, names: list[str], obs: pl.DataFrame | None = None) -> Dataset:
    """A numpy or sparse array, and what describes its rows."""
    return Dataset(pl.DataFrame() if obs is None else obs, FeatureMatrix.of(values, names))


def no_layers() -> OptionError:
    return OptionError(f"The table is no AnnData, so has no layers. Drop {ref('layer')}.")


def _as_frame(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.collect() if isinstance(table, pl.LazyFrame) else table
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return from_pandas(table)
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        return _from_arrow(table)
    kind = f"{type(table).__module__.split('.')[0]}.{type(table).__name__}"
    raise InputError(
        "Expected a polars or pandas frame, an Arrow table or AnnData, not "
        f"{kind.removeprefix('builtins.')}. Convert it with polars.DataFrame(...)."
    )


def from_pandas(table: Any, *, index: bool = False) -> pl.DataFrame:
    """A pandas frame, with its index first and as text, unless that only counts the rows."""
    names = [str(name) for name in table.columns]
    _refuse_repeats(names, "columns")
    columns = [
        _series(name, column) for name, (_, column) in zip(names, table.items(), strict=True)
    ]
    for level in reversed(range(table.index.nlevels)):
        ids = table.index.get_level_values(level)
        if index or ids.name is not None or ids.dtype.kind not in "iu":
            name = unused_name(_INDEX if ids.name is None else str(ids.name), names)
            names.append(name)
            columns.insert(0, as_ids(_text(name, ids)))
    return pl.DataFrame(columns)


def with_plain_types(frame: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """The frame with Arrow's extension types, such as pandas' intervals, as categories."""
    for position, name in enumerate(frame.columns):
        if name in names and _is_extension((column := frame.to_series(position)).dtype):
            text = pl.Series(name, map(_spelt, column.to_list()), dtype=pl.String)
            frame = frame.clone().replace_column(position, text.cast(pl.Categorical))
    return frame


def require_layer(layer: str | None, layers: Sequence[str], has_x: bool) -> None:
    if layer not in layers and (layer is not None or not has_x):
        raise InputError(
            f"The AnnData has no {'X' if layer is None else f'layer {layer!r}'}. Its layers, which "
            f"{ref('layer')} chooses from, are {listing(layers) or 'none'}."
        )


def _from_arrow(table: Any) -> pl.DataFrame:
    """An index that pandas stored among the columns becomes labels, so is never a feature."""
    frame = pl.DataFrame(table)
    declared = (getattr(table.schema, "pandas_metadata", None) or {}).get("index_columns", ())
    for position, name in enumerate(frame.columns):
        if name in declared and (ids := frame.to_series(position).alias("")).dtype.is_numeric():
            frame.replace_column(position, as_ids(ids.cast(pl.String).alias(name)))
    return frame


def _from_anndata(data: Any, layer: str | None) -> Dataset:
    require_layer(layer, list(data.layers), data.X is not None)
    values = data.X if layer is None else data.layers[layer]
    names = [str(name) for name in data.var_names]
    _refuse_repeats(names, "genes, as var_names_make_unique does")
    values = values.to_memory() if hasattr(values, "to_memory") else values
    return Dataset(from_pandas(data.obs, index=True), FeatureMatrix.of(values, names), layer=layer)


def _series(name: str, column: Any) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufM":
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    if dtype.name == "category":
        return _text(name, column).cast(pl.Categorical)
    if dtype.kind in "iuf" or dtype.name in ("boolean", "bool[pyarrow]"):
        values = pl.Series(name, column.to_numpy(dtype=float, na_value=np.nan), nan_to_null=True)
        return values.cast({"f": pl.Float64, "b": pl.Boolean}.get(dtype.kind, pl.Int64))
    # A column of objects may hold nothing but numbers.
    inferred = column.infer_objects()
    return _series(name, inferred) if inferred.dtype.kind in "biuf" else _text(name, column)


def _text(name: str, cells: Any) -> pl.Series:
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    return pl.Series(name, [None if gap else str(cell) for cell, gap in pairs], dtype=pl.String)


def _is_extension(dtype: pl.DataType) -> bool:
    """polars 1 loads only an extension's storage."""
    return isinstance(dtype, pl.BaseExtension) or (
        isinstance(dtype, pl.Struct) and list(dtype.to_schema()) == ["left", "right"]
    )


def _spelt(value: object) -> str | None:
    if isinstance(value, dict):
        return " to ".join(map(str, value.values()))
    return None if value is None else str(value)


def _refuse_repeats(names: list[str], what: str) -> None:
    if twice := repeated(names):
        raise InputError(f"The table repeats {listing(twice)}. Give distinct names to its {what}.")
