"""Tables in, tables out: the reader that every interface shares, and safe writing."""

from polars_tsp._core.atomic import staged, staged_folder
from polars_tsp.io.cohorts import COHORT
from polars_tsp.io.feature_list import read_features
from polars_tsp.io.layout import Layout
from polars_tsp.io.loaded import Loaded
from polars_tsp.io.reading import load, read_table
from polars_tsp.io.writing import write_table, write_tsv

__all__ = [
    "COHORT",
    "Layout",
    "Loaded",
    "load",
    "read_features",
    "read_table",
    "staged",
    "staged_folder",
    "write_table",
    "write_tsv",
]
