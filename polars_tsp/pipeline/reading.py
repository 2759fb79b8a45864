"""Reading the tables of a command or a job."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from polars_tsp._core.options import Part
from polars_tsp.data.options import ValueOptions
from polars_tsp.io import Layout, Loaded, load, read_features
from polars_tsp.io.reading import Paths
from polars_tsp.pipeline.messages import remember
from polars_tsp.pipeline.values import files_of


def load_noted(
    table: Paths,
    layout: Layout,
    needed: Collection[str] | None = None,
    trained: ValueOptions | None = None,
    named: Collection[str] = (),
) -> Loaded:
    """`load`, with its notes shown when the command or job ends."""
    remember((loaded := load(table, layout, needed=needed, trained=trained, named=named)).notes)
    return loaded


def read_for(table: Paths, layout: Layout, options: Part) -> tuple[Loaded, Part]:
    """The table, and the options as they apply to what was read."""
    named = [name for key in ("features", "keep") for name in getattr(options, key, None) or ()]
    loaded = load_noted(table, layout, named=named)
    # The reader has applied these.
    applied = ["exclude", *ValueOptions().as_dict()]
    changes: dict[str, Any] = {name: None for name in applied if hasattr(options, name)}
    for path in files_of(options).get("features", ()):
        if path not in (*loaded.dataset.obs.columns, *loaded.dataset.names):
            changes["features"] = read_features(path, loaded.dataset, layout.encoding)
    return loaded, replace(options, **changes)
