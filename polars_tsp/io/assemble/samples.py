"""From a file's table to sample ids and their values, in either orientation."""

import re
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.data.names import find_name, folded, matching
from polars_tsp.data.vocabulary import SAMPLE_NAMES
from polars_tsp.io.assemble.features import features_from_rows, require_header
from polars_tsp.io.assemble.id_column import find_id_column
from polars_tsp.io.assemble.long import pivoted
from polars_tsp.io.assemble.values import MatrixValues, SamplesInRows, Values
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.rows import UNASSIGNED
from polars_tsp.io.parse.table import ROW_NAMES, ParsedFile, Table, refuse_repeats, unknown_name

_DEFAULT_ID = "sample"


class Samples(NamedTuple):
    ids: pl.Series | None
    values: Values


def find_samples(
    opened: ParsedFile, sheet: Table | None, layout: Layout, notes: Notes, hints: Hints
) -> Samples:
    """The sample ids, and the other columns less the excluded ones."""
    table, in_sheet = opened.table, [] if sheet is None else sheet.names
    if not table.names or opened.by_position:
        raise InputError(
            f"{table.source} describes samples, but has no values. Give it as {ref('labels')}, "
            "beside the table of values."
        )
    others = [*in_sheet, *(opened.annotations.names if opened.annotations else ())]
    exclude = list(layout.exclude or ())
    if opened.matrix is not None and opened.annotations is not None:
        if layout.measure is not None:
            raise OptionError(f"Of AnnData, {ref('layer')} picks the values, not {ref('measure')}.")
        position = find_name(opened.annotations.names, layout.id) or 0
        ids = opened.annotations.text(position).alias(opened.annotations.names[position])
        refuse_repeats(ids, "cell names", table.source, ", as obs_names_make_unique does")
        samples = Samples(ids, MatrixValues(table, opened.matrix))
    else:
        kept, exclude = _excluding(SamplesInRows(table), exclude, notes)
        if not kept.names:
            raise OptionError(
                f"{ref('exclude')} leaves no column of {table.source}. Exclude fewer."
            )
        samples = _oriented(opened, kept.table, sheet, layout, notes, hints)
    values, exclude = _excluding(samples.values, exclude, notes)
    for name in exclude:
        if find_name(others, name) is None and not hints.excuses("exclude", name):
            raise unknown_name(table.source, name, "exclude", values.names)
    return Samples(samples.ids, values)


def _oriented(
    opened: ParsedFile,
    table: Table,
    sheet: Table | None,
    layout: Layout,
    notes: Notes,
    hints: Hints,
) -> Samples:
    in_rows = opened.features_in_rows
    if in_rows is None and layout.features_in_rows:
        named = (p for p, name in enumerate(table.names) if folded(name) in SAMPLE_NAMES[:3])
        if long := pivoted(table, next(named, None), layout, notes):
            return _split_ids(long, 0, layout, notes, hints)
    if in_rows is None and sheet is None:
        _refuse_other_orientation(table, layout)
    if not (layout.features_in_rows if in_rows is None else in_rows):
        column = find_id_column(table, opened.key, sheet, layout)
        if long := pivoted(table, column, layout, notes):
            return _split_ids(long, 0, layout, notes, hints)
        if re.fullmatch(UNASSIGNED, str(table.columns[0][-1])):
            require_header(table, 0, layout, ())
        if layout.measure is not None:
            raise OptionError(f"{ref('measure')} needs {ref('features_in_rows')} or a long table.")
        return _split_ids(table, column, layout, notes, hints)
    in_sheet = [] if sheet is None else sheet.names
    renames = find_name(table.names, layout.id) is None
    if layout.id and renames and find_name([*in_sheet, _DEFAULT_ID], layout.id) is None:
        raise unknown_name(table.source, layout.id, "id", [*table.names, *in_sheet])
    turned = features_from_rows(replace(opened, table=table), layout, hints, notes)
    return Samples(pl.Series((renames and layout.id) or _DEFAULT_ID, turned.table.names), turned)


def _refuse_other_orientation(table: Table, layout: Layout) -> None:
    """Name the cause when the target is a row where a column is expected, or the reverse."""
    position = find_name(table.names, layout.target)
    is_column = position is not None
    if layout.target is None or is_column != layout.features_in_rows:
        return
    if position == 0 and len(table.names) > len(set(table.names)):
        raise OptionError(
            f"In {table.source}, the row of {layout.target!r} stands where the header should. "
            "Put the sample names first."
        )
    if (find_name(table.text(0).to_list(), layout.target) is not None) != is_column:
        found, remedy = ("column", "Drop") if is_column else ("row", "Set")
        raise OptionError(
            f"The target {layout.target!r} is a {found} of {table.source}. "
            f"{remedy} {ref('features_in_rows')}."
        )


def _excluding(values: Values, exclude: list[str], notes: Notes) -> tuple[Values, list[str]]:
    """The values less the excluded columns, and the names that they do not have."""
    if not exclude:
        return values, exclude
    present = set(values.names)
    found = {name: name for name in exclude if name in present}
    for name in exclude:
        if name not in present and (position := find_name(values.names, name)) is not None:
            found[name] = values.names[position]
    if unwanted := set(found.values()):
        notes.add("excluded", f"Left out as asked: {listing(found.values())}.")
        values = values.select([p for p, name in enumerate(values.names) if name not in unwanted])
    return values, [name for name in exclude if name not in found]


def _split_ids(
    table: Table, position: int | None, layout: Layout, notes: Notes, hints: Hints
) -> Samples:
    column = None if position is None else table.names[position]
    unassigned = (table.names[p] for p in matching(table.names, UNASSIGNED))
    if totals := [name for name in unassigned if name != column and not hints.names(name)]:
        notes.warn("unassigned", f"Left out the counts of unassigned reads: {listing(totals)}.")
        table = table.without(totals)
        position = None if column is None else table.names.index(column)
    if ROW_NAMES in table.names and column != ROW_NAMES:
        notes.add("row_names", f"Left out the row names or numbers of {table.source}.")
    if position is None:
        return Samples(None, SamplesInRows(table.without({ROW_NAMES})))
    ids = table.text(position).alias(layout.id or column or _DEFAULT_ID)
    if ids.alias("").n_unique() < ids.len():
        remedy = f", or choose others with {ref('id')}"
        refuse_repeats(ids, f"sample ids in {ids.name!r}", table.source, remedy)
    notes.add("ids", f"Sample ids are in {ids.name!r}.")
    rest = [p for p, name in enumerate(table.names) if p != position and name != ROW_NAMES]
    return Samples(ids, SamplesInRows(table.select(rest)))
