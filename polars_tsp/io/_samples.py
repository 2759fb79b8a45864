"""From a file's table to sample ids and columns, in either orientation."""

import polars as pl

from polars_tsp._checks import did_you_mean, listing
from polars_tsp.errors import OptionError, ref
from polars_tsp.io._columns import ROW_NAMES, guess_id, refuse_repeats, text_of, turn, without
from polars_tsp.io._layout import Layout, Notes
from polars_tsp.io._names import find_name, unknown_name
from polars_tsp.io._typed import Table

_DEFAULT_ID = "sample"


def refuse_other_orientation(table: Table, layout: Layout) -> None:
    """Name the cause when the target is a row where a column is expected, or the reverse."""
    is_column = find_name(table.names, layout.target) is not None
    if layout.target is None or is_column != layout.features_in_rows:
        return
    if (
        is_column
        and find_name(table.names, layout.target) == 0
        and len(table.names) > len(set(table.names))
    ):
        raise OptionError(
            f"In {table.source}, the row of {layout.target!r} stands where the header should. "
            "Put the sample names first."
        )
    is_row = find_name(table.text(0).to_list(), layout.target) is not None
    if is_row != is_column:
        found, remedy = ("row", "Set") if is_row else ("column", "Drop")
        raise OptionError(
            f"The target {layout.target!r} is a {found} of {table.source}. "
            f"{remedy} {ref('features_in_rows')}."
        )


def find_samples(
    table: Table, in_sheet: list[str], layout: Layout, notes: Notes
) -> tuple[pl.Series | None, Table]:
    """The sample ids, and the other columns with samples in rows, less the excluded ones.

    `in_sheet` holds the column names of the sample sheet, which `id` and `exclude` may also mean.
    """
    exclude = list(layout.exclude or ())
    table, exclude = _excluding(table, exclude, notes)
    if not table.names:
        raise OptionError(f"{ref('exclude')} leaves no column of {table.source}. Exclude fewer.")
    ids: pl.Series | None
    if layout.features_in_rows:
        renames = find_name(table.names, layout.id) is None
        if layout.id and renames and find_name([*in_sheet, _DEFAULT_ID], layout.id) is None:
            raise unknown_name(table.source, layout.id, "id", [*table.names, *in_sheet])
        ids, table = turn(table, layout.id, notes)
        ids = ids.alias((renames and layout.id) or _DEFAULT_ID)
        table, exclude = _excluding(table, exclude, notes)
        refuse_repeats(
            table.names, "feature names", table.source, f", or choose others with {ref('id')}"
        )
    else:
        refuse_repeats(table.names, "column names", table.source, f", or use {ref('exclude')}")
        ids, table = _split_ids(table, in_sheet, layout, notes)
    if unknown := [name for name in exclude if find_name(in_sheet, name) is None]:
        raise unknown_name(table.source, unknown[0], "exclude", table.names)
    return ids, table


def _excluding(table: Table, exclude: list[str], notes: Notes) -> tuple[Table, list[str]]:
    """The table less the excluded columns, and the names that it does not have."""
    present = set(table.names)
    found = {name: name for name in exclude if name in present}
    for name in exclude:
        if name not in present and (position := find_name(table.names, name)) is not None:
            found[name] = table.names[position]
    if found:
        notes.append(f"Left out as asked: {listing(found.values())}.")
    return without(table, set(found.values())), [name for name in exclude if name not in found]


def _split_ids(
    table: Table, in_sheet: list[str], layout: Layout, notes: Notes
) -> tuple[pl.Series | None, Table]:
    column = _id_column(table, in_sheet, layout)
    if ROW_NAMES in table.names and column != ROW_NAMES:
        notes.append(f"Left out the row names or numbers of {table.source}.")
    if column is None:
        return None, without(table, {ROW_NAMES})
    ids = text_of(table, column).alias(layout.id or column or _DEFAULT_ID)
    refuse_repeats(
        ids, f"sample ids in {ids.name!r}", table.source, f", or choose others with {ref('id')}"
    )
    notes.append(f"Sample ids are in {ids.name!r}.")
    return ids, without(table, {column, ROW_NAMES})


def _id_column(table: Table, in_sheet: list[str], layout: Layout) -> str | None:
    names = table.names
    if (given := find_name(names, layout.id)) is not None:
        return names[given]
    if layout.id is not None and find_name(in_sheet, layout.id) is None:
        if ROW_NAMES in names and not did_you_mean(layout.id, names):
            return ROW_NAMES
        raise unknown_name(table.source, layout.id, "id", names)
    roles = (find_name(names, layout.target), find_name(names, layout.strata))
    taken = {names[position] for position in roles if position is not None}
    guess = guess_id(table, taken)
    shared = [name for name in names[:1] if name and name in in_sheet and name not in taken]
    return shared[0] if guess is None and shared else guess
