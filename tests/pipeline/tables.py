"""A small table with one planted pair, for the tests of both front ends."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from polars_tsp._core.options import Options, option


def planted(n_rows=24, n_genes=14):
    """`sample`, `class` and genes; g0 ≥ g1 in the class `ill` alone."""
    values = np.random.default_rng(7).normal(size=(n_rows, n_genes)).round(4)
    ill = np.arange(n_rows) % 2 == 1
    values[:, 0] = values[:, 1] + np.where(ill, 0.25, -0.25)
    genes = {f"g{number}": column for number, column in enumerate(values.T)}
    samples = [f"s{row}" for row in range(n_rows)]
    return pl.DataFrame({"sample": samples, "class": np.where(ill, "ill", "well"), **genes})


def results_in(folder):
    """File name → content."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    names = (path.relative_to(folder) for path in paths)
    return {
        name.as_posix(): (folder / name).read_bytes()
        for name in names
        if name.as_posix() not in ("state.json", "settings.json")
        and name.parts[0] not in ("logs", "intermediates")
    }


def everything():
    """Path → content, of all below the working directory but Snakemake's own."""
    paths = (path for path in Path().rglob("*") if ".snakemake" not in path.parts)
    return {path: path.is_dir() or path.read_bytes() for path in paths}


def _as_given(_name, value):
    return value


@dataclass(frozen=True, kw_only=True)
class Novel(Options):
    """Options of each kind that neither front end has heard of."""

    name: str | None = option(None, "A name.")
    columns: list[str] | None = option(None, "Several names.", check=_as_given)
    switch: bool = option(True, "On or off.")
    tables: list[Path] | None = option(None, "Several files.", check=_as_given)
    share: float = option(0.1, "A number.")
