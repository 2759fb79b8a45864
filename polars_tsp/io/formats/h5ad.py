"""AnnData's file. Only the values, `obs` and `var` are read of all that it may hold."""

import warnings

from polars_tsp._core.errors import InputError, TspError
from polars_tsp.data.anndata import choose_matrix, gene_names
from polars_tsp.data.convert import from_pandas
from polars_tsp.data.matrix import FeatureMatrix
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
            has_raw, layers = "raw/X" in file, list(file.get("layers", ()))
            asked = choose_matrix(
                layout, given.hints.trained, layers, has_x="X" in file, has_raw=has_raw
            )
            part = file["raw"] if asked.use_raw else file
            obs, var = anndata.io.read_elem(file["obs"]), anndata.io.read_elem(part["var"])
            stored = part["X" if asked.layer is None else f"layers/{asked.layer}"]
            parts = stored.values() if isinstance(stored, h5py.Group) else [stored]
            require_room(2 * sum(part.nbytes for part in parts), path.name)
            if layout.id not in (None, "sample", obs.index.name, *obs.columns, *var.columns):
                raise unknown_name(path.name, str(layout.id), "id", [*obs.columns, *var.columns])
            symbols = layout.gene_symbols or (layout.id if layout.id in var.columns else None)
            names, symbols, notes = gene_names(var, symbols, given.hints.needed)
            given.notes.all += notes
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
    origin = {
        "layer": asked.layer,
        "use_raw": bool(asked.use_raw),
        "has_raw": has_raw,
        "gene_symbols": symbols,
    }
    ids = table.select([0])
    return ParsedFile(ids, ids.names[0], False, annotations=table, matrix=matrix, origin=origin)


H5AD = Format("h5ad", _read, magic=b"\x89HDF", options=("layer", "use_raw", "gene_symbols"))
