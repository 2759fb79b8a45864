"""The target and the design columns: from a sample sheet, the file's annotations or the table."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.labels import refuse_lookalike_labels
from polars_tsp.data.names import find_name, unused_name
from polars_tsp.data.vocabulary import names_a_person
from polars_tsp.data.words import PLAIN_WORDS, as_labels, missing_labels
from polars_tsp.io.assemble.values import Values
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.cells import missing_numbers, refuse_malformed, typed, with_nulls
from polars_tsp.io.parse.table import Table, unknown_name

_MAY_LACK = ("covariates", "last_follow_up")


def rename_clashing_ids(
    ids: pl.Series, values: Values, sheets: list[Table], layout: Layout
) -> pl.Series:
    """The ids, under another name if an option means another column by theirs."""
    name, named = ids.name, [name for _, name in layout.roles]
    if name not in named:
        return ids
    namesakes = [s.text(p) for s in sheets if (p := find_name(s.names, name)) is not None]
    if name in values.names or any(text.to_list() != ids.to_list() for text in namesakes):
        return ids.alias(unused_name(name, named, "_id"))
    return ids


def split_roles(
    ids: pl.Series | None,
    values: Values,
    sheets: list[Table],
    layout: Layout,
    notes: Notes,
    hints: Hints,
) -> tuple[list[pl.Series], Values]:
    """The columns that the options name, spelt as those spell them, and the values without them.

    `sheets` have a row for each sample, and the first that has a column gives it.
    """
    columns: dict[str, pl.Series] = {}
    taken: set[int | None] = set()
    for role, name in layout.roles:
        if name in columns or (ids is not None and name == ids.name):
            continue
        own = find_name(values.names, name)
        found = [s.select([p]) for s in sheets if (p := find_name(s.names, name)) is not None]
        if found and own is not None and values.names[own] != name and not values.is_text()[own]:
            own = None  # The gene KIT beside the batch column kit.
        if own is not None:
            if values.names.count(values.names[own]) > 1:
                raise InputError(f"{values.table.source} repeats {name!r}. Keep one of them.")
            found.append(values.column(own))
            taken.add(own)
        if not found:
            _refuse_repeated_key(sheets, role, name)
            if role in _MAY_LACK and hints.excuses(role, name):
                continue
            known = [each for sheet in sheets for each in sheet.names] or values.names
            raise unknown_name((sheets or [values.table])[0].source, name, role, known)
        if len(found) > 1:
            notes.add(
                "source", f"Took {name!r} from {found[0].source}, not from {found[1].source}."
            )
        columns[name] = _read(replace(found[0], names=[name]), role, layout, notes).alias(name)
    if taken:
        values = values.select([p for p in range(len(values.names)) if p not in taken])
    return list(columns.values()), values


def _refuse_repeated_key(sheets: list[Table], role: str, name: str) -> None:
    for sheet in sheets:
        choices: list[str] = []
        while (position := find_name(sheet.names, f"{name}#{len(choices) + 1}")) is not None:
            values = listing(filter(None, sheet.text(position).unique(maintain_order=True)), most=3)
            choices.append(f"{ref(role, sheet.names[position])} for {values}")
        if choices:
            raise InputError(
                f"In {sheet.source}, a sample has several values of {name!r}. "
                f"Choose {', or '.join(choices)}."
            )


def patients(sheets: list[Table], present: Sequence[str]) -> list[pl.Series]:
    """A sheet's column that shows several samples to be of one patient, which must not be lost."""
    for sheet in sheets:
        for name in filter(names_a_person, sheet.names):
            people = as_labels(sheet.text_of(name))
            if people.drop_nulls().is_duplicated().any() and find_name(present, name) is None:
                return [people.cast(pl.Categorical).alias(name)]
    return []


def described(annotations: Table, present: Collection[str]) -> list[pl.Series]:
    """The annotations as categories, so that none can be taken for a gene."""
    return [
        as_labels(annotations.text(position)).cast(pl.Categorical).alias(name)
        for position, name in enumerate(annotations.names)
        if position and name and name not in present
    ]


def other_columns(
    sheets: list[Table], shown: list[pl.Series], features: list[str], layout: Layout
) -> pl.DataFrame:
    """What else the sheets say of the samples, for the guards that look at every column."""
    columns: dict[str, pl.Series] = {}
    for sheet in sheets:
        known = [*columns, *(column.name for column in shown), *(layout.exclude or ())]
        given = {find_name(sheet.names, name) for name in known}
        ids = shown[0].alias("").cast(pl.String).to_list() if shown else None
        sheet = sheet.select(
            [
                position
                for position, name in enumerate(sheet.names)
                if name and position not in given and sheet.text(position).to_list() != ids
            ]
        )
        with suppress(InputError):  # A doubtful decimal mark in an unused column does no harm.
            sheet = typed(sheet, Notes())[0]
        for name, column in zip(sheet.names, sheet.columns, strict=True):
            is_text = column.dtype == pl.String
            columns[name] = as_labels(column).cast(pl.Categorical) if is_text else column
    taken = {*features, *(column.name for column in shown)}
    return pl.DataFrame({unused_name(name, taken): column for name, column in columns.items()})


def in_classes(target: pl.Series, classes: Sequence[str], hints: Hints, notes: Notes) -> pl.Series:
    """Which rows belong to one of `classes`."""
    text = target.alias("").cast(pl.String)
    if target.dtype.is_float():
        text = text.str.strip_suffix(".0")
        classes = [name.removesuffix(".0") for name in classes]
    known = text.drop_nulls().unique(maintain_order=True).to_list()
    chosen = []
    for name in classes:
        if (position := find_name(known, name)) is not None:
            chosen.append(known[position])
        elif not hints.excuses("classes", name) or (name == classes[-1] and not chosen):
            raise unknown_name(f"The target {target.name!r}", name, "classes", known)
    kept = text.is_in(chosen).fill_null(False)
    if dropped := int((~kept).sum()):
        others = [label for label in known if label not in chosen]
        notes.add(
            "classes",
            f"Kept the classes {listing(chosen)}, and left out {counted(dropped, 'sample')} "
            + (f"of {listing(others)}." if others else "with no class."),
        )
    return kept


def _read(column: Table, role: str, layout: Layout, notes: Notes) -> pl.Series:
    name, given = column.names[0], column.columns[0]
    keep = [str(label) for label in layout.classes or ()] if role == "target" else []
    is_category = role in ("strata", "groups")
    if not is_category and isinstance(given.dtype, pl.Boolean | pl.Enum):
        return given
    if not is_category and not column.is_text()[0]:
        table, mixed = typed(column, Notes())
        if role == "covariates":
            refuse_malformed(mixed, [name])
        if table.columns[0].dtype.is_numeric() and table.columns[0].count():
            numbers = with_nulls(typed(column, notes)[0].columns[0], missing_numbers(column))
            notes.note_missing(repr(name))
            return numbers
    text = column.text(0)
    # As categories, batches 1, 2, 3 are never compared with a gene.
    text = text.str.replace(r"^(\d+)[.,]0+$", "$1") if is_category else text
    labels = as_labels(text, keep, column.missing)
    if labels.has_nulls():
        # In lower case, na could be meant as a label.
        quiet = [*PLAIN_WORDS, *map(str.lower, column.missing)]
        is_plain = text.str.to_lowercase().is_in(quiet) & (text != "na")
        notes.count_missing(text.filter(labels.is_null() & ~is_plain))
        notes.note_missing(repr(name))
    levels = labels.drop_nulls().unique(maintain_order=True)
    refuse_lookalike_labels(levels, name)
    if keep and missing_labels(levels):  # An Enum's levels are labels, whatever they look like.
        return labels.cast(pl.Enum(levels.sort()))
    return labels.cast(pl.Categorical) if is_category else labels
