"""The target and strata: from a sample sheet or the table, checked and filtered."""

from collections.abc import Sequence

import polars as pl

from polars_tsp._checks import counted, listing
from polars_tsp.errors import InputError, OptionError, ref
from polars_tsp.io._cells import MISSING_LABELS, without_missing
from polars_tsp.io._columns import ROW_NAMES, is_row_numbers, refuse_repeats, text_of, without
from polars_tsp.io._layout import Notes
from polars_tsp.io._names import find_name, unknown_name
from polars_tsp.io._typed import Table
from polars_tsp.study.target import refuse_lookalike_labels


def sheet_key(sheet: Table, id: str | None, ids: pl.Series, table: Table) -> str:
    """The sheet's column of ids: the one that `id` names, or the one that knows most samples."""
    given = find_name(sheet.names, id)
    candidates = sheet.names if given is None else [sheet.names[given]]
    texts = {name: text_of(sheet, name) for name in candidates}
    if ROW_NAMES in texts and len(texts) > 1 and is_row_numbers(texts[ROW_NAMES]):
        del texts[ROW_NAMES]  # That would be a join by position.
    known = set(ids) - {""}
    matches = {name: len(known.intersection(text)) for name, text in texts.items()}
    namesake = find_name(list(texts), ids.name)
    key = max(matches, key=matches.__getitem__)
    if namesake is not None and matches[list(texts)[namesake]]:
        key = list(texts)[namesake]
    elif rivals := [
        name
        for name, text in texts.items()
        if 2 * matches[name] > matches[key]
        and text.is_unique().all()
        and not text.equals(texts[key])
    ]:
        raise InputError(
            f"In {sheet.source}, both {key!r} and {rivals[0]!r} could be the ids of "
            f"{table.source}, and they give different labels. Name the right one as {ref('id')}."
        )
    if not matches[key]:
        crossed = any(not set(table.names).isdisjoint(text) for text in texts.values())
        raise InputError(
            f"No sample of {table.source} ({listing(ids, most=3)}) is in {sheet.source} "
            f"({listing(texts[key], most=3)}). "
            + (
                f"Check {ref('features_in_rows')}."
                if crossed
                else f"Spell the ids alike, or check {ref('id')}."
            )
        )
    refuse_repeats(texts[key], "sample ids", sheet.source)
    return key


def match_rows(
    ids: pl.Series, sheet: Table, key: str, source: str, notes: Notes
) -> tuple[list[int], list[int]]:
    """The rows of the table that the sheet knows, and the sheet's row for each."""
    row_of = {sample: row for row, sample in enumerate(text_of(sheet, key)) if sample}
    samples = ids.to_list()
    notes.append(f"Joined {sheet.source} by its {key or 'row names'!r}.")
    if unknown := [sample for sample in samples if sample not in row_of]:
        notes.warn(
            f"Left out {counted(len(unknown), 'sample')} of {source} with no row in "
            f"{sheet.source}: {listing(unknown)}."
        )
    if unused := sorted(row_of.keys() - set(samples), key=row_of.__getitem__):
        notes.warn(
            f"Left out {counted(len(unused), 'row')} of {sheet.source} with no sample in "
            f"{source}: {listing(unused)}."
        )
    rows = [row for row, sample in enumerate(samples) if sample in row_of]
    return rows, [row_of[samples[row]] for row in rows]


def only_label(sheet: Table, key: str) -> str:
    """The target where none is given: the sheet's one other column, if it cannot be a feature."""
    others = without(sheet, {key, ROW_NAMES})
    if len(others.names) == 1 and not others.typed(others.names)[0].dtype.is_numeric():
        return others.names[0]
    raise OptionError(
        f"Say with {ref('target')} which column of {sheet.source} to join. It has "
        f"{listing(others.names)}."
    )


def target_column(
    table: Table, position: int, name: str, classes: Sequence[str], notes: Notes
) -> pl.Series:
    target = table.select([position], [name]).typed(labels=[name])[0]
    if target.count() and (target.dtype.is_numeric() or target.dtype in (pl.Boolean, pl.Enum)):
        return target
    text = table.text(position)
    missing = [word for word in MISSING_LABELS if word not in classes]
    if words := sorted(set(missing).intersection(text) - {""}):
        notes.append(f"Read {listing(words)} in {name!r} as a missing label.")
    return _checked(text.set(text.is_in(missing), None), name)


def strata_column(table: Table, position: int, name: str) -> pl.Series:
    """Categorical, so that batches 1, 2, 3 are never compared with a gene."""
    text = table.text(position).str.replace(r"^(\d+)[.,]0+$", "$1")
    return _checked(without_missing(text), name).cast(pl.Categorical)


def in_classes(target: pl.Series, classes: Sequence[str], notes: Notes) -> pl.Series:
    """Which rows belong to one of `classes`."""
    labels = target.alias("").cast(pl.String)
    if target.dtype.is_float():
        labels = labels.str.strip_suffix(".0")
        classes = [name.removesuffix(".0") for name in classes]
    known = labels.drop_nulls().unique(maintain_order=True).to_list()
    chosen = []
    for name in classes:
        if (position := find_name(known, name)) is None:
            raise unknown_name(f"The target {target.name!r}", name, "classes", known)
        chosen.append(known[position])
    kept = labels.is_in(chosen).fill_null(False)
    if dropped := int((~kept).sum()):
        others = [label for label in known if label not in chosen]
        notes.append(
            f"Kept the classes {listing(chosen)}, and left out {counted(dropped, 'sample')} "
            + (f"of {listing(others)}." if others else "with no class.")
        )
    return kept


def _checked(labels: pl.Series, name: str) -> pl.Series:
    refuse_lookalike_labels(labels.drop_nulls().unique(maintain_order=True), name)
    return labels.alias(name)
