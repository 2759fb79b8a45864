"""Tables in, tables out: the reader that every interface shares, and safe writing."""

from polars_tsp.io._feature_list import read_features
from polars_tsp.io._layout import Layout, Loaded
from polars_tsp.io._reading import load, read_table
from polars_tsp.io._writing import staged, staged_folder, write_table, write_tsv

__all__ = [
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
