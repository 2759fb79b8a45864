"""The first stage of a run: from the files to a ranked study."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from polars_tsp._core.options import Part
from polars_tsp.data.options import ValueOptions
from polars_tsp.io import Layout, Loaded, load, read_features
from polars_tsp.io.reading import Paths
from polars_tsp.pipeline.messages import remember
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


def load_noted(
    table: Paths,
    layout: Layout,
    needed: Collection[str] | None = None,
    trained: ValueOptions | None = None,
) -> Loaded:
    """`load`, with its notes shown when the command or job ends."""
    remember((loaded := load(table, layout, needed=needed, trained=trained)).notes)
    return loaded


def read_for(table: Paths, layout: Layout, options: Part) -> tuple[Loaded, Part]:
    """The table, and the options as they apply to what was read."""
    loaded = load_noted(table, layout)
    changes: dict[str, Any] = {"exclude": None}  # The reader has applied it.
    for path in files_of(options).get("features", ()):
        if path not in (*loaded.dataset.obs.columns, *loaded.dataset.names):
            changes["features"] = read_features(path, loaded.dataset, layout.encoding)
    return loaded, replace(options, **changes)


def read_and_rank(table: str, layout: Layout, options: ScreenOptions) -> Prepared:
    loaded, applied = read_for(table, layout, options)
    ranked = prepare_screen(loaded.dataset, applied)
    files = {"input": table} | files_of(layout)
    if applied.features != options.features:
        (files["features"],) = files_of(options)["features"]
    return Prepared(ranked, {key: identify(path) for key, path in files.items()}, loaded.notes)


def identify(path: str) -> dict[str, Any]:
    with Path(path).expanduser().open("rb") as file:
        return {"name": Path(path).name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
