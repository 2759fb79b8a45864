"""The reader: from a file and its layout to a frame with samples in rows."""

from collections.abc import Sequence

import polars as pl

from polars_tsp._checks import did_you_mean, listing
from polars_tsp.errors import InputError, OptionError
from polars_tsp.io._columns import (
    ROW_NAMES,
    guess_id,
    is_id_name,
    refuse_repeats,
    text_of,
    turn,
    without,
    without_nameless,
)
from polars_tsp.io._files import open_table
from polars_tsp.io._labels import (
    in_classes,
    match_rows,
    only_label,
    sheet_key,
    strata_column,
    target_column,
)
from polars_tsp.io._layout import FilePath, Layout, Loaded, Notes, counted
from polars_tsp.io._names import find_name, unknown_name
from polars_tsp.io._typed import Table

_DEFAULT_ID = "sample"


def read_table(
    path: FilePath,
    *,
    target: str | None = None,
    id: str | None = None,
    features_in_rows: bool = False,
    labels: FilePath | None = None,
    exclude: Sequence[str] | None = None,
    classes: Sequence[str | float] | None = None,
    strata: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> pl.DataFrame:
    """Read a CSV, TSV (gzipped or not), Parquet, Arrow or xlsx file, with samples in rows.

    The frame holds the sample ids as text, then the target, the strata and the other columns.

    Args:
        path: A local file.
        target: The column of classes or amounts, in the table or in `labels`.
        id: The column of sample ids, if it is not found without help. With
            `features_in_rows`, the column of feature names or the id column of `labels`.
        features_in_rows: The file has a row for each gene and a column for each sample.
        labels: A sample sheet, from which `target` and `strata` are joined by id.
        exclude: Columns to leave out, such as covariates.
        classes: Keep only the samples of these classes.
        strata: The column of batches. It is read as Categorical.
        sheet: The sheet of a workbook that has several tables.
        separator: One character, or "tab", "comma", "semicolon", "pipe" or "space".
        decimal: "." or ",". The other of the two may then group thousands.

    >>> from polars_tsp.datasets import GOLUB_PATH
    >>> read_table(GOLUB_PATH, target="class", classes=["AML"]).shape
    (11, 3053)
    """
    layout = Layout(
        target, id, features_in_rows, labels, exclude, classes, strata, sheet, separator, decimal
    )
    return load(path, layout).frame


def load(path: FilePath, layout: Layout) -> Loaded:
    """Read as `read_table` does, and tell what was read and what was left out.

    >>> from polars_tsp.datasets import GOLUB_PATH
    >>> loaded = load(GOLUB_PATH, Layout(target="class"))
    >>> loaded.id, loaded.notes[0]
    ('sample', 'Read golub.csv as comma-separated text.')
    """
    notes = Notes()
    sheet = _open_sheet(layout, notes)
    table = without_nameless(open_table(path, layout, notes), notes)
    ids, table = _samples(table, sheet, layout, notes)
    target = layout.target
    if sheet is not None:
        if ids is None:
            raise InputError(f"{table.source} has no sample ids to join `labels` by. Give `id`.")
        key = sheet_key(sheet, layout.id, ids, table)
        if target is None and (layout.strata is None or layout.classes):
            target = only_label(sheet, key)
        rows, sheet_rows = match_rows(ids, sheet, key, table.source, notes)
        if len(rows) < ids.len():
            ids, table = ids.gather(rows), table.take(rows)
        sheet = sheet.take(sheet_rows)
    roles, table = _roles(table, sheet, target, layout, notes)
    first = roles if ids is None else [ids.set(ids == "", None), *roles]
    refuse_repeats([*(column.name for column in first), *table.names], "names", table.source)
    frame = pl.DataFrame([*first, *_features(table, notes)])
    if layout.classes:
        if target is None:
            raise OptionError("`classes` needs `target`, the column that holds them.")
        frame = frame.filter(in_classes(frame[target], list(map(str, layout.classes)), notes))
    shape = f"{counted(frame.height, 'sample')} and {counted(len(table.names), 'column')}"
    notes.append(f"The table has {shape} of data.")
    return Loaded(frame, None if ids is None else ids.name, list(notes))


def _open_sheet(layout: Layout, notes: Notes) -> Table | None:
    if layout.labels is None:
        return None
    hints = Layout(target=layout.target, id=layout.id, decimal=layout.decimal)
    sheet = without_nameless(open_table(layout.labels, hints, notes), notes)
    refuse_repeats(sheet.names, "column names", sheet.source)
    return sheet


def _samples(
    table: Table, sheet: Table | None, layout: Layout, notes: Notes
) -> tuple[pl.Series | None, Table]:
    """The sample ids, and the other columns with samples in rows, less the excluded ones."""
    exclude = list(layout.exclude or ())
    in_sheet = [] if sheet is None else sheet.names
    table, exclude = _excluding(table, exclude, notes)
    ids: pl.Series | None
    if layout.features_in_rows:
        renames = find_name(table.names, layout.id) is None
        if layout.id and renames and find_name([*in_sheet, _DEFAULT_ID], layout.id) is None:
            raise unknown_name(table.source, layout.id, "id", [*table.names, *in_sheet])
        ids, table = turn(table, layout.id, notes)
        ids = ids.alias((renames and layout.id) or _DEFAULT_ID)
        table, exclude = _excluding(table, exclude, notes)
        refuse_repeats(table.names, "feature names", table.source, ", or choose others with `id`")
    else:
        refuse_repeats(table.names, "column names", table.source, ", or use `exclude`")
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
    refuse_repeats(ids, f"sample ids in {ids.name!r}", table.source, ", or choose others with `id`")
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


def _roles(
    table: Table, sheet: Table | None, target: str | None, layout: Layout, notes: Notes
) -> tuple[list[pl.Series], Table]:
    """The target and strata, spelt as the options spell them, and the table without them."""
    roles = []
    for option, name in (("target", target), ("strata", layout.strata)):
        if name is None:
            continue
        in_table, in_sheet = find_name(table.names, name), None
        if sheet is not None:
            in_sheet = find_name(sheet.names, name)
        home, position = (sheet, in_sheet) if sheet and in_sheet is not None else (table, in_table)
        if position is None:
            raise unknown_name((sheet or table).source, name, option, (sheet or table).names)
        roles.append(
            target_column(home, position, name, list(map(str, layout.classes or ())), notes)
            if option == "target"
            else strata_column(home, position, name)
        )
        if in_table is not None:
            if home is not table:
                notes.append(f"Took {name!r} from {home.source}, not from {table.source}.")
            table = without(table, {table.names[in_table]})
    return roles, table


def _features(table: Table, notes: Notes) -> list[pl.Series]:
    """The other columns, typed. Further ids, such as a patient's number, are left out."""
    if others := list(filter(is_id_name, table.names)):
        notes.append(f"Left out further ids: {listing(others)}.")
    return without(table, others).typed()
