"""The file that `--pairs` names."""

from typing import Annotated, TypeAlias

from polars_tsp._checks import listing
from polars_tsp.cli.flags import flag
from polars_tsp.errors import InputError
from polars_tsp.io._columns import text_of
from polars_tsp.io._files import open_table
from polars_tsp.io._layout import Layout, Notes

PairsFile: TypeAlias = Annotated[
    str | None, flag("Only these pairs: a table with columns a and b.", "FILE")
]


def read_pairs(path: str | None) -> list[tuple[str, str]] | None:
    """The file's `a` and `b`."""
    if path is None:
        return None
    table = open_table(path, Layout(id="a", target="b"), Notes())
    if not {"a", "b"} <= set(table.names):
        raise InputError(
            f"`pairs` needs the columns 'a' and 'b', and {table.source} has {listing(table.names)}."
        )
    return list(zip(text_of(table, "a"), text_of(table, "b"), strict=True))
