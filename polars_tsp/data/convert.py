"""Frames, arrays, and the tables of pandas, Arrow and AnnData, none of which is imported."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.checks import listing, repeated
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.notes import warning
from polars_tsp._core.options import Options
from polars_tsp.data.anndata import MAIN_LAYER, choose_matrix, gene_names, is_anndata
from polars_tsp.data.columns import column_names
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import schema_of
from polars_tsp.data.identifiers import as_ids
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import distinct, unused_name
from polars_tsp.data.options import ValueOptions
from polars_tsp.data.remembered import plain, roles_of
from polars_tsp.data.units import in_units

_INDEX = "sample"
_NAMING_OPTIONS = (
    *("target", "event", "last_follow_up", "strata", "covariates", "groups"),
    *("keep", "exclude", "given"),
)


def convert(
    source: Any,
    asked: Options | None = None,
    *,
    needed: Collection[str] | None = None,
    trained: ValueOptions | None = None,
) -> Dataset:
    """Any table in memory, with at least one row and as yet no roles.

    Args:
        asked: The options of the call. What they ask of a `Dataset` is not done twice.
        needed: A signature's genes, by which AnnData's column of names is found.
        trained: What of AnnData to read, unless `asked` says.
    """
    asked = asked or ValueOptions()
    values = asked.part(ValueOptions)
    if is_anndata(source):
        data = _from_anndata(source, values, needed, trained)
    else:
        data = source if isinstance(source, Dataset) else _as_dataset(source)
        require_as_read(values, data)
    if data.X.shape[0] == 0:
        raise InputError("The table has no rows. Check the file and any filter before this call.")
    if values.units is None:
        return data
    others, was_negated = _named_columns(data, asked), roles_of(source).is_negated
    return in_units(data, values.units, others, needed or (), was_negated=was_negated)


def require_as_read(asked: ValueOptions, data: Dataset | None = None) -> None:
    """Refuse a choice among AnnData's parts, where the table is none or was read otherwise."""
    for name in ("layer", "use_raw", "gene_symbols"):
        given, held = getattr(asked, name), getattr(data, name, None)
        if given and given != (held or MAIN_LAYER):
            raise OptionError(f"The table is no AnnData, so has no layers. Drop {ref(name)}.")


def _named_columns(data: Dataset, asked: Options) -> set[str]:
    """The columns to which the options give a role other than that of a feature."""
    schema, named = schema_of(data.obs), set[str]()
    for option in _NAMING_OPTIONS:
        given = getattr(asked, option, None)
        if isinstance(given, pl.Expr) and option == "target":
            named.update(given.meta.root_names())
        elif isinstance(given, pl.Expr):
            named.update(column_names(schema, given, option))
        elif given is not None:
            named.update([given] if isinstance(given, str) else given)
    return named


def collect(source: Any) -> pl.DataFrame:
    return convert(source).frame()


def from_matrix(values: Any, names: list[str], obs: pl.DataFrame | None = None) -> Dataset:
    """A numpy or sparse array, and what describes its rows."""
    return Dataset(pl.DataFrame() if obs is None else obs, FeatureMatrix.of(values, names))


def numbered_names(count: int) -> list[str]:
    """As scikit-learn names the columns of an array."""
    return [f"x{position}" for position in range(count)]


def _as_dataset(table: Any) -> Dataset:
    if not (isinstance(table, np.ndarray) or hasattr(table, "tocsr")):
        return Dataset.of(_as_frame(table))
    if table.ndim != 2 or table.dtype.kind not in "biuf":
        raise InputError(
            f"An array must be numbers, with a row for each sample, and this one is {table.dtype} "
            f"of shape {table.shape}."
        )
    values = np.ma.filled(table.astype(float), np.nan) if np.ma.isMaskedArray(table) else table
    return replace(from_matrix(values, numbered_names(table.shape[1])), n_unnamed=table.shape[1])


def _as_frame(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        table = plain(table)
        return table.collect() if isinstance(table, pl.LazyFrame) else table
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return from_pandas(table)
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):
        return _from_arrow(table)
    kind = f"{type(table).__module__.split('.')[0]}.{type(table).__name__}"
    raise InputError(
        "Expected a polars or pandas frame, an Arrow table, an array or AnnData, not "
        f"{kind.removeprefix('builtins.')}. Convert it with polars.DataFrame(...)."
    )


def from_pandas(table: Any, *, index: bool = False) -> pl.DataFrame:
    """A pandas frame, with its index first and as text, unless that only counts the rows."""
    names = [str(name) for name in table.columns]
    _refuse_repeats(names, "columns")
    columns = [
        series_from_pandas(name, column)
        for name, (_, column) in zip(names, table.items(), strict=True)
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
    for name in names:
        column = frame.get_column(name, default=None)
        if column is not None and _is_extension(column.dtype):
            text = pl.Series(name, map(_spelt, column.to_list()), dtype=pl.String)
            position = frame.get_column_index(name)
            frame = frame.clone().replace_column(position, text.cast(pl.Categorical))
    return frame


def _from_arrow(table: Any) -> pl.DataFrame:
    """An index that pandas stored among the columns becomes labels, so is never a feature."""
    frame = pl.DataFrame(table)
    declared = (getattr(table.schema, "pandas_metadata", None) or {}).get("index_columns", ())
    for position, name in enumerate(frame.columns):
        if name in declared and (ids := frame.to_series(position).alias("")).dtype.is_numeric():
            frame.replace_column(position, as_ids(ids.cast(pl.String).alias(name)))
    return frame


def _from_anndata(
    data: Any, asked: ValueOptions, needed: Collection[str] | None, trained: ValueOptions | None
) -> Dataset:
    has_raw, layers = data.raw is not None, [name for name in data.layers if name is not None]
    asked = choose_matrix(asked, trained, layers, has_x=data.X is not None, has_raw=has_raw)
    part = data.raw if asked.use_raw else data
    values = part.X if asked.layer is None else data.layers[asked.layer]
    names, column, notes = gene_names(part.var, asked.gene_symbols, needed)
    if column is None:
        _refuse_repeats(names, "genes, as var_names_make_unique does")
    elif twice := [name for name in repeated(names) if needed is None or name in needed]:
        fact = f"{column!r} repeats {listing(twice)}. The later ones are {twice[0] + '#2'!r} etc."
        notes.append(warning("genes.repeated", fact))
    values = values.to_memory() if hasattr(values, "to_memory") else values
    return Dataset(
        from_pandas(data.obs, index=True),
        FeatureMatrix.of(values, distinct(names)),
        notes=tuple(notes),
        layer=asked.layer,
        use_raw=bool(asked.use_raw),
        has_raw=has_raw,
        gene_symbols=column,
    )


def series_from_pandas(name: str, column: Any) -> pl.Series:
    """From a Series, an Index or a Categorical."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biufM":
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    if dtype.name == "category":
        return _text(name, column).cast(pl.Categorical)
    if dtype.kind in "iuf" or dtype.name in ("boolean", "bool[pyarrow]"):
        values = pl.Series(name, column.to_numpy(dtype=float, na_value=np.nan), nan_to_null=True)
        return values.cast({"f": pl.Float64, "b": pl.Boolean}.get(dtype.kind, pl.Int64))
    # A column of objects may hold nothing but numbers.
    inferred = column.infer_objects() if hasattr(column, "infer_objects") else column
    return (
        series_from_pandas(name, inferred) if inferred.dtype.kind in "biuf" else _text(name, column)
    )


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
