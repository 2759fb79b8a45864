"""Example data. `CREDITS.md`, beside this file, gives its source and licence."""

import polars as pl

from polars_tsp._core.installation import GOLUB_PATH

__all__ = ["GOLUB_PATH", "golub"]


def golub() -> pl.DataFrame:
    """38 leukaemia samples: `sample`, `class` (27 ALL, 11 AML) and 3,051 genes.

    From Golub et al., Science 1999, as preprocessed in Bioconductor's multtest 2.54 (LGPL).
    """
    return pl.read_csv(GOLUB_PATH, schema_overrides={"sample": pl.String})
