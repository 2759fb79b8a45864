"""Example data. `CREDITS.md`, beside this file, gives its source and licence."""

from pathlib import Path

import polars as pl

GOLUB_PATH = Path(__file__).with_name("golub.csv")


def golub() -> pl.DataFrame:
    """38 leukaemia samples: `sample`, `class` (27 ALL, 11 AML) and 3,051 genes.

    From Golub et al., Science 1999, as preprocessed in Bioconductor's multtest 2.54 (LGPL).
    """
    return pl.read_csv(GOLUB_PATH, schema_overrides={"sample": pl.String})
