"""The reader: from a file and its layout to a frame with samples in rows."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from polars_tsp._checks import FilePath, counted
from polars_tsp.errors import InputError, OptionError, ref
from polars_tsp.io._columns import (
    is_id_name,
    refuse_repeats,
    warn_of_dates,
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
from polars_tsp.io._layout import Layout, Loaded, Notes
from polars_tsp.io._names import find_name, unknown_name
from polars_tsp.io._samples import find_samples, refuse_other_orientation
from polars_tsp.io._typed import Table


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
    if sheet is None:
        refuse_other_orientation(table, layout)
    ids, table = find_samples(table, [] if sheet is None else sheet.names, layout, notes)
    if sheet is not None:
        if ids is None:
            raise InputError(
                f"{table.source} has no sample ids to join {ref('labels')} by; row numbers do not "
                f"count. Give its column of ids a name, and that name as {ref('id')}."
            )
        key = sheet_key(sheet, layout.id, ids, table)
        if layout.target is None and (layout.strata is None or layout.classes):
            layout = replace(layout, target=only_label(sheet, key))
        ids, table, sheet = _matched(ids, table, sheet, key, notes)
    roles, table = _roles(table, sheet, layout, notes)
    first = (
        roles if ids is None else [pl.Series(ids.name, [i or None for i in ids], pl.String), *roles]
    )
    refuse_repeats([*(column.name for column in first), *table.names], "names", table.source)
    warn_of_dates(table, notes)
    frame = pl.DataFrame([*first, *map(_id_as_text, table.typed())])
    if layout.classes:
        if layout.target is None:
            raise OptionError(
                f"{ref('classes')} needs {ref('target')}, the column that holds them."
            )
        frame = frame.filter(in_classes(frame[layout.target], _classes(layout), notes))
    notes.append(
        f"The table has {counted(frame.height, 'sample')} and "
        f"{counted(len(table.names), 'column')} of data."
    )
    return Loaded(frame, None if ids is None else ids.name, list(notes))


def _open_sheet(layout: Layout, notes: Notes) -> Table | None:
    if layout.labels is None:
        return None
    hints = Layout(target=layout.target, id=layout.id, decimal=layout.decimal)
    sheet = without_nameless(open_table(layout.labels, hints, notes, layout.target), notes)
    refuse_repeats(sheet.names, "column names", sheet.source)
    return sheet


def _matched(
    ids: pl.Series, table: Table, sheet: Table, key: str, notes: Notes
) -> tuple[pl.Series, Table, Table]:
    """The samples that both the table and the sheet have, in the table's order."""
    rows, sheet_rows = match_rows(ids, sheet, key, table.source, notes)
    if len(rows) < ids.len():
        ids, table = ids[rows], table.take(rows)
    return ids, table, sheet.take(sheet_rows)


def _roles(
    table: Table, sheet: Table | None, layout: Layout, notes: Notes
) -> tuple[list[pl.Series], Table]:
    """The target and strata, spelt as the options spell them, and the table without them."""
    roles = []
    for option, name in (("target", layout.target), ("strata", layout.strata)):
        if name is None:
            continue
        in_table = find_name(table.names, name)
        in_sheet = None if sheet is None else find_name(sheet.names, name)
        home = table if sheet is None or (in_sheet is None and in_table is not None) else sheet
        if (position := in_table if home is table else in_sheet) is None:
            raise unknown_name(home.source, name, option, home.names)
        roles.append(
            target_column(home, position, name, _classes(layout), notes)
            if option == "target"
            else strata_column(home, position, name)
        )
        if in_table is not None:
            if home is not table:
                notes.append(f"Took {name!r} from {home.source}, not from {table.source}.")
            table = without(table, {table.names[in_table]})
    return roles, table


def _classes(layout: Layout) -> list[str]:
    return [str(label) for label in layout.classes or ()]


def _id_as_text(column: pl.Series) -> pl.Series:
    """A further id, such as a patient's number, as text, so that it is never paired with a gene."""
    if not is_id_name(column.name) or not column.dtype.is_integer():
        return column
    text = column.cast(pl.String)
    return text if text.n_unique() == text.len() else text.cast(pl.Categorical)
