"""The file that `--pairs` names."""

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.io.formats.registry import open_table
from polars_tsp.io.layout import Layout, Notes


def read_pair_list(path: str | None) -> list[tuple[str, str]] | None:
    """The file's `a` and `b`."""
    if path is None:
        return None
    table = open_table(path, Layout(id="a", target="b"), Notes()).table
    if not {"a", "b"} <= set(table.names):
        raise InputError(
            f"{ref('pairs')} needs the columns 'a' and 'b', "
            f"and {table.source} has {listing(table.names)}."
        )
    return list(zip(table.text_of("a"), table.text_of("b"), strict=True))
