"""The first stage of a run: from the files to a ranked study."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from polars_tsp.io import Layout, load
from polars_tsp.pipeline.values import files_of
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.stages import RankedStudy, prepare_screen


@dataclass(frozen=True)
class Prepared:
    ranked: RankedStudy
    files: dict[str, dict[str, Any]]
    """`input`, and each option that names a file → its `name` and `sha256`."""
    notes: list[str]
    """The reader's."""


def read_and_rank(table: str, layout: Layout, options: ScreenOptions) -> Prepared:
    loaded = load(table, layout)
    ids = [] if loaded.id is None else [loaded.id]
    ranked = prepare_screen(loaded.frame, replace(options, exclude=None), ids)
    files = {"input": table} | files_of(layout)
    return Prepared(ranked, {key: identify(path) for key, path in files.items()}, loaded.notes)


def identify(path: str) -> dict[str, Any]:
    with Path(path).expanduser().open("rb") as file:
        return {"name": Path(path).name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
