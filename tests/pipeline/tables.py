"""A small table with one planted pair, for the tests of both front ends."""

import numpy as np
import polars as pl

from polars_tsp.pipeline.results import FILES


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
    return {name: (folder / name).read_bytes() for name in FILES if (folder / name).exists()}
