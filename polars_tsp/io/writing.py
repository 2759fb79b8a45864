"""Writing tables."""

from pathlib import Path

import polars as pl

from polars_tsp._core.atomic import output_path, staged
from polars_tsp._core.checks import FilePath, listing
from polars_tsp._core.errors import OptionError
from polars_tsp._core.spreadsheets import without_formulas

_TEXT_SUFFIXES = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*_TEXT_SUFFIXES, ".parquet", ".arrow")


def write_tsv(frame: pl.DataFrame, path: FilePath) -> None:
    """Write tab-separated text in which no name or text cell can act as a formula.

    Text that starts with =, +, -, @, a tab or a carriage return gets a leading apostrophe.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_tsv(pl.DataFrame({"a": ["=1+1"], "b": [-2]}), path := Path(folder, "pairs.tsv"))
    ...     path.read_text()
    "a\\tb\\n'=1+1\\t-2\\n"
    """
    with staged(path) as draft:
        write_draft(frame, draft, ".tsv")


def write_table(frame: pl.DataFrame, path: FilePath) -> None:
    """Write .csv or .tsv as `write_tsv` does, or .parquet or .arrow with exact names.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pl.DataFrame({"=a": [1]}), path := Path(folder, "pairs.parquet"))
    ...     pl.read_parquet(path).columns
    ['=a']
    """
    suffix = table_suffix(path)
    with staged(path) as draft:
        write_draft(frame, draft, suffix)


def table_suffix(path: FilePath) -> str:
    name = output_path(path).name
    if (suffix := Path(name).suffix.lower()) not in _SUFFIXES:
        raise OptionError(f"The name {name!r} tells no format. End it in {listing(_SUFFIXES)}.")
    return suffix


def write_draft(frame: pl.DataFrame, draft: Path, suffix: str | None = None) -> None:
    """Write a table to a path that is staged already."""
    suffix = suffix or draft.suffix
    with draft.open("wb") as file:
        if suffix in _TEXT_SUFFIXES:
            without_formulas(frame).write_csv(file, separator=_TEXT_SUFFIXES[suffix])
        elif suffix == ".parquet":
            try:
                frame.write_parquet(file)
            except pl.exceptions.ComputeError as error:  # How polars reports a full disk here.
                raise OSError(str(error).rpartition("IO error: ")[2]) from error
        else:
            frame.write_ipc(file)
