"""Results written into an AnnData object, as scanpy's tools write theirs."""

from typing import Any

import polars as pl

from polars_tsp._core.checks import text
from polars_tsp._core.errors import OptionError, ref
from polars_tsp.data.anndata import is_anndata


def write_obs(data: Any, results: pl.DataFrame, key: str) -> None:
    """The first column becomes `key`, and each other `<key>_<name>`, in types that .h5ad holds."""
    key = text("key_added", key)
    if not is_anndata(data):
        raise OptionError(f"The table is no AnnData, so has no obs. Drop {ref('key_added')}.")
    if key in data.obs and f"{key}_{results.columns[-1]}" not in data.obs:
        raise OptionError(
            f"obs has a column {key!r} that holds no earlier prediction, and would be lost. Give "
            f"another {ref('key_added')}."
        )
    obs = data.obs.copy()
    for position, column in enumerate(results):
        name = f"{key}_{column.name}" if position else key
        if column.dtype.is_float():
            obs[name] = column.to_numpy(writable=True)
        else:
            obs[name] = column.to_list()
            is_count = position and column.dtype.is_integer()
            kind = "boolean" if column.dtype == pl.Boolean else "category"
            obs[name] = (
                obs[name] if is_count else obs[name].convert_dtypes(False, False).astype(kind)
            )
    data.obs = obs
