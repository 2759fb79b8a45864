"""The reader: from a file and its layout to a frame with samples in rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeAlias, cast

import numpy as np
import polars as pl

from polars_tsp._core.checks import FilePath, counted, listing
from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.options import takes
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import cells_of
from polars_tsp.data.identifiers import is_row_number
from polars_tsp.data.matrix import FeatureMatrix, Positions
from polars_tsp.data.names import find_name
from polars_tsp.data.options import ValueOptions
from polars_tsp.data.units import in_units
from polars_tsp.io.assemble.matrix import feature_matrix
from polars_tsp.io.assemble.roles import (
    described,
    in_classes,
    other_columns,
    patients,
    rename_clashing_ids,
    split_roles,
)
from polars_tsp.io.assemble.samples import find_samples
from polars_tsp.io.assemble.sheet import join
from polars_tsp.io.assemble.values import SamplesInRows, Values
from polars_tsp.io.cohorts import read_all
from polars_tsp.io.formats.registry import open_sheet, open_table
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.loaded import Loaded
from polars_tsp.io.parse.table import ParsedFile, Table, as_text, refuse_repeats, unknown_name

Paths: TypeAlias = FilePath | Sequence[FilePath]


@takes(Layout)
def read_table(path: Paths, layout: Layout) -> pl.DataFrame:
    """Read text, Parquet, Arrow, xlsx, GCT, GEO or AnnData files, with samples in rows.

    The frame holds the sample ids as text, then the target, the design and the other columns.
    Several files are stacked on their shared genes, with the column `cohort` to tell them apart.

    >>> from polars_tsp.datasets import GOLUB_PATH
    >>> read_table(GOLUB_PATH, target="class", classes=["AML"]).shape
    (11, 3053)
    """
    return load(path, layout).frame


def load(
    path: Paths,
    layout: Layout,
    *,
    needed: Collection[str] | None = None,
    trained: ValueOptions | None = None,
    named: Collection[str] = (),
) -> Loaded:
    """Read as `read_table` does, and tell what was read and what was left out.

    Given the `needed` genes, faults in the others do not count. Of AnnData, the part that
    a signature was `trained` on is read, unless the layout names another. `named` columns
    are kept even if they look like totals.

    >>> from polars_tsp.datasets import GOLUB_PATH
    >>> loaded = load(GOLUB_PATH, Layout(target="class"))
    >>> loaded.id, loaded.notes[0]
    ('sample', 'Read golub.csv as comma-separated text.')
    """
    paths = list(path) if isinstance(path, list | tuple) else [cast(FilePath, path)]
    roles = [name for _, name in layout.roles]
    named = [*named, *roles, *(layout.exclude or ()), *(needed or ()), *filter(None, [layout.id])]
    data = read_all(paths, layout, Hints(needed, trained, named), _read_one)
    if layout.positive is not None and layout.target is not None:
        labels = as_text(cells_of(data.obs, layout.target)).unique().sort().to_list()
        if find_name(labels, layout.positive) is None:
            raise unknown_name(f"The target {layout.target!r}", layout.positive, "positive", labels)
    return Loaded(data, layout)


def _read_one(path: FilePath, layout: Layout, hints: Hints) -> Dataset:
    notes = Notes()
    sheet = open_sheet(layout.sheets[0], layout, notes) if layout.sheets else None
    if sheet is not None:
        refuse_repeats(sheet.table.names, "column names", sheet.table.source)
        notes.note_missing(sheet.table.source)
    keyed = None if sheet is None or sheet.by_position else sheet.table
    if keyed is not None:
        cells = {cell for position in range(len(keyed.names)) for cell in keyed.text(position)}
        hints = replace(hints, known=cells - {""})
    opened = open_table(path, replace(layout, labels=None), notes, hints)
    ids, values = find_samples(opened, keyed, layout, notes, hints)
    sheets = [] if opened.annotations is None else [_annotations(opened, opened.annotations, ids)]
    if sheet is not None:
        has_all = opened.measured and sheet.table.height == len(opened.table.names) - 1
        if sheet.by_position and has_all:
            sheet = replace(sheet, table=_annotations(opened, sheet.table, ids))
        joined = join(ids, values, sheet, layout, hints, notes)
        layout = replace(layout, target=joined.target)
        values = _take(values, joined.samples, layout, notes)
        ids = None if ids is None else ids[joined.samples]
        sheets = [joined.sheet, *(each.take(joined.samples) for each in sheets)]
    ids = None if ids is None else rename_clashing_ids(ids, values, sheets, layout)
    first, values = split_roles(ids, values, sheets, layout, notes, hints)
    if ids is not None:
        first.insert(0, ids.alias("").replace("", None).alias(ids.name))
    if sheets and layout.groups is None:
        present = [*(each.name for each in first), *values.names, *(layout.exclude or ())]
        shows_all = opened.annotations is not None and layout.target is None
        first += described(sheets[-1], set(present)) if shows_all else patients(sheets, present)
    if layout.classes:
        target = next((column for column in first if column.name == layout.target), None)
        if target is None:
            raise OptionError(f"{ref('classes')} needs {ref('target')}, which holds them.")
        rows = (
            in_classes(target, list(map(str, layout.classes)), hints, notes).arg_true().to_numpy()
        )
        first, values = [column[rows] for column in first], _take(values, rows, layout, notes)
        sheets = [each.take(rows) for each in sheets]
    features = feature_matrix(values, layout, hints, notes)
    notes.add(
        "size",
        f"The table has {counted(values.n_samples, 'sample')} and "
        f"{counted(len(features.names), 'column')} of data.",
    )
    data = replace(
        _beside(first, features, opened.table.source),
        id=None if ids is None else ids.name,
        notes=tuple(notes.all),
        annotations=other_columns(sheets, first, features.names, layout),
        **opened.origin,
    )
    return in_units(data, layout.units, [name for _, name in layout.roles], hints.needed or ())


def _beside(first: list[pl.Series], features: FeatureMatrix, source: str) -> Dataset:
    try:
        if not features.is_frame:
            return Dataset(pl.DataFrame(first), features)
        parts = [part for part in (pl.DataFrame(first), features.table()) if part.width]
        return Dataset.of(pl.concat(parts, how="horizontal_extend"))
    except pl.exceptions.DuplicateError:
        refuse_repeats([*(column.name for column in first), *features.names], "names", source)
        raise


def _annotations(opened: ParsedFile, annotations: Table, ids: pl.Series | None) -> Table:
    """Of annotations in the order of the file's samples, those that were not excluded."""
    if ids is None or ids.len() == annotations.height:
        return annotations
    return annotations.take(np.flatnonzero(np.isin(opened.table.names[1:], ids.to_list())))


def _take(values: Values, samples: Positions, layout: Layout, notes: Notes) -> Values:
    """Some samples. Row numbers go first, as they could not be told from a gene afterwards."""
    if isinstance(values, SamplesInRows) and len(samples) < values.n_samples:
        table = values.table.without({name for _, name in layout.roles})
        names = [
            name
            for name, column in zip(table.names, table.columns, strict=True)
            if column.dtype in (pl.Int64, pl.String) and is_row_number(column)
        ]
        if names:
            notes.warn(
                "row_numbers", f"Left out the row numbers of {table.source}: {listing(names)}."
            )
            values = SamplesInRows(values.table.without(names))
    return values.take(samples)
