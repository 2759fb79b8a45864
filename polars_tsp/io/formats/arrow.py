"""Parquet and Arrow IPC files, and the index that pandas keeps in them."""

import json
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.errors import InputError
from polars_tsp.data.convert import with_plain_types
from polars_tsp.io.formats.base import File, Format
from polars_tsp.io.formats.tools import cleaned
from polars_tsp.io.parse.cells import require_room
from polars_tsp.io.parse.cleanup import without_blank_rows
from polars_tsp.io.parse.table import ParsedFile, Table, as_text

_PANDAS = b'{"index_columns":'


def _read(form: str, file: File) -> ParsedFile:
    path = file.path
    file.notes.add("format", f"Read {file.name} as {form}.")
    scan = pl.scan_parquet if form == "Parquet" else pl.scan_ipc
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Extension type")
            query = scan(path.absolute(), glob=False, hive_partitioning=False)
            height, width = query.select(pl.len()).collect().item(), len(query.collect_schema())
            require_room(16 * height * width, path.name)
            frame = query.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"{path.name} cannot be read as {form} ({reason}). Save it again."
        ) from None
    if frame.is_empty():
        raise InputError(f"{path.name} has no rows. Check how it was written.")
    frame = with_plain_types(frame, set(frame.columns))
    index = _index(frame, _pandas_index(path, 4 if form == "Parquet" else 6))
    names = [name for name in frame.columns if name not in index]
    rest = frame[names] if index else frame.clone()
    rest.columns = [str(position) for position in range(rest.width)]
    levels = [as_text(each.alias("")).cast(pl.Categorical) for each in index.values()]
    names = [name.strip() for name in (*index, *names)]
    table = Table(path.name, names, [*levels, *rest.get_columns()], np.arange(1, height + 1))
    is_named = len(index) == 1 and not names[0].startswith("__index_level_")
    table = without_blank_rows(table, file.notes)
    return cleaned(table, file, key=names[0] if is_named else None)


def _index(frame: pl.DataFrame, declared: list[Any]) -> dict[str, pl.Series]:
    index = {}
    for level in declared:
        if isinstance(level, str) and level in frame.columns:
            index[level] = frame.get_column(level)
        elif isinstance(level, dict):  # A range is not stored.
            name, start, step = level.get("name"), level.get("start", 0), level.get("step", 1)
            if name or (start, step) != (0, 1):
                numbers = pl.Series(start + step * np.arange(frame.height))
                index[str(name or "__index_level_0__")] = numbers
    return index


def _pandas_index(path: Path, n_closing_bytes: int) -> list[Any]:
    """From the JSON in the footer, as polars gives no access to an Arrow file's metadata."""
    with path.open("rb") as file:
        end = file.seek(-n_closing_bytes - 4, 2)
        file.seek(max(0, end - int.from_bytes(file.read(4), "little")))
        _, found, rest = file.read().partition(_PANDAS)
    try:
        return (
            list(json.JSONDecoder().raw_decode(rest.decode("latin-1").lstrip())[0]) if found else []
        )
    except (ValueError, TypeError):
        raise InputError(f"{path.name} has a damaged index. Save it again.") from None


PARQUET = Format("Parquet", partial(_read, "Parquet"), magic=b"PAR1")
IPC = Format("Arrow", partial(_read, "Arrow"), magic=b"ARROW1")
