"""AnnData's file. Only the values, `obs` and `var` are read of all that it may hold."""

import warnings

import polars as pl

from polars_tsp._core.errors import InputError, TspError
from polars_tsp.data.convert import from_pandas, require_layer
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.words import as_labels
from polars_tsp.io.formats.base import File, Format
from polars_tsp.io.parse.cells import require_room
from polars_tsp.io.parse.table import ParsedFile, Table, unknown_name

_LIBRARIES = 300_000_000  # Bytes that anndata, pandas and HDF5 map as they load.


def _read(given: File) -> ParsedFile:
    path, layout = given.path, given.layout
    given.notes.add("format", f"Read {path.name} as AnnData.")
    require_room(_LIBRARIES, path.name)
    try:
        import anndata.io
        import h5py
    except ModuleNotFoundError:
        raise InputError(
            f"Reading {path.name} needs the anndata extra: pip install 'polars-tsp[anndata]'."
        ) from None
    try:
        with h5py.File(path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", anndata.OldFormatWarning)
            obs, var = (anndata.io.read_elem(file[part]) for part in ("obs", "var"))
            require_layer(layout.layer, list(file.get("layers", ())), "X" in file)
            stored = file["X" if layout.layer is None else f"layers/{layout.layer}"]
            parts = stored.values() if isinstance(stored, h5py.Group) else [stored]
            require_room(2 * sum(part.nbytes for part in parts), path.name)
            if layout.id not in (None, "sample", obs.index.name, *obs.columns, *var.columns):
                raise unknown_name(path.name, str(layout.id), "id", [*obs.columns, *var.columns])
            names = list(map(str, var.index))
            if layout.id in var.columns:  # A gene without a symbol keeps its own name.
                symbols = as_labels(pl.Series(list(map(str, var[layout.id]))), more=["None"])
                names = symbols.fill_null(pl.Series(names)).to_list()
            matrix = FeatureMatrix.of(anndata.io.read_elem(stored), names)
            described = from_pandas(obs, index=True)
    except TspError:
        raise
    except Exception as error:  # anndata and h5py raise all kinds for a damaged file.
        raise InputError(
            f"{path.name} is damaged, or an HDF5 file that AnnData did not write "
            f"({type(error).__name__}). Save it again with write_h5ad."
        ) from None
    if described.height != matrix.values.shape[0] or not described.height:
        raise InputError(f"{path.name} has no cells, or other ones in obs than in its values.")
    table = Table.of(path.name, dict(described.to_dict()))
    return ParsedFile(table.select([0]), table.names[0], False, annotations=table, matrix=matrix)


H5AD = Format("h5ad", _read, magic=b"\x89HDF", option="layer")
