"""The file that `--pairs` names."""

from collections.abc import Iterable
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


def read_pairs(path: str | None, columns: Iterable[str]) -> list[tuple[str, str]] | None:
    """The file's `a` and `b`, less any apostrophe that keeps a name from being a formula."""
    if path is None:
        return None
    table, known = open_table(path, Layout(id="a", target="b"), Notes()), set(columns)
    if not {"a", "b"} <= set(table.names):
        raise InputError(
            f"`pairs` needs the columns 'a' and 'b', and {table.source} has {listing(table.names)}."
        )
    first, second = (
        [name if name in known else name.removeprefix("'") for name in text_of(table, end)]
        for end in "ab"
    )
    return list(zip(first, second, strict=True))
