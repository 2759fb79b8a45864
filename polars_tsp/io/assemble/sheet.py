"""Joining a sample sheet."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.data.identifiers import counts_rows, is_row_number
from polars_tsp.data.names import Matches, find_candidates, find_name, folded, match_names
from polars_tsp.data.vocabulary import SAMPLE_NAMES, is_id_name, names_a_person
from polars_tsp.io.assemble.values import Values
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.cells import typed
from polars_tsp.io.parse.table import ROW_NAMES, ParsedFile, Table

PATIENT = "patient"

# The GDC's project, site and patient, then the kind of sample: 01 to 09 for a tumour.
_BARCODE = re.compile(
    r"[A-Z]{3,}[-._][A-Z\d]{2}[-._][A-Z\d]{4,6}[-._](\d\d)[A-Z]?(?![A-Z\d])", re.IGNORECASE
)


class Joined(NamedTuple):
    samples: list[int]
    """The positions of the table's samples that the sheet knows."""
    sheet: Table
    """A row for each of those."""
    target: str | None


def join(
    ids: pl.Series | None,
    values: Values,
    opened: ParsedFile,
    layout: Layout,
    hints: Hints,
    notes: Notes,
) -> Joined:
    source = values.table.source
    sheet = opened.table
    if opened.by_position:
        return _by_position(values.n_samples, sheet, source, layout, notes)
    if ids is None:
        raise InputError(
            f"{source} has no sample ids to join {ref('labels')} by; row numbers do not count. "
            f"Give its column of ids a name, and that name as {ref('id')}."
        )
    samples = ids.to_list()
    key = _key(sheet, samples, ids.name, values.names, source, layout)
    target = layout.target
    if target is None and (not layout.roles or layout.classes):
        target = _only_label(sheet, key)
    row_of = _first_rows(sheet, key, [target, *(name for _, name in layout.roles)])
    matches = match_names(samples, row_of, barcodes=True)
    notes.add("joined", f"Joined {sheet.source} by its {key or 'row names'!r}.")
    if sentence := matches.sentence(f"ids of {source} and {sheet.source}"):
        notes.warn("respelt", sentence)
    if unknown := [sample for sample in samples if sample not in matches.found]:
        notes.warn(
            "unlabelled",
            f"Left out {counted(len(unknown), 'sample')} of {source} with no row in "
            f"{sheet.source}: {listing(unknown)}.",
        )
    if find_name(sheet.names, target) is not None and (normal := _normal_tissue(matches.found)):
        notes.warn(
            "normal_tissue",
            f"Left out {counted(len(normal), 'sample')} of {source} whose barcodes mark normal "
            f"tissue, as {sheet.source} describes patients: {listing(normal)}.",
            "To keep them, give the sheet a row for each sample.",
        )
        matches = Matches({a: b for a, b in matches.found.items() if a not in normal})
    used = set(matches.found.values())
    if unused := [
        name for name in row_of if name not in used and not hints.excuses("labels", name)
    ]:
        notes.warn(
            "unused_labels",
            f"Left out {counted(len(unused), 'row')} of {sheet.source} with no sample in "
            f"{source}: {listing(unused)}.",
        )
    known = [p for p, sample in enumerate(samples) if sample in matches.found]
    sheet = sheet.take([row_of[matches.found[samples[p]]] for p in known])
    if len(used) < len(known) and not any(map(names_a_person, sheet.names)):
        patients = sheet.text_of(key)
        sheet = replace(sheet, names=[*sheet.names, PATIENT], columns=[*sheet.columns, patients])
    return Joined(known, sheet, target)


def _normal_tissue(found: dict[str, str]) -> list[str]:
    """Among tumours, the samples of other tissue that were matched by their patient alone."""
    kinds = {sample: barcode[1] for sample in found if (barcode := _BARCODE.search(sample))}
    if not any(kind.startswith("0") for kind in kinds.values()):
        return []
    return [s for s, kind in kinds.items() if kind[0] in "12" and not _BARCODE.search(found[s])]


def _by_position(n_samples: int, sheet: Table, source: str, layout: Layout, notes: Notes) -> Joined:
    if sheet.height != n_samples:
        raise InputError(
            f"{sheet.source} has {counted(sheet.height, 'label')}, and {source} has "
            f"{counted(n_samples, 'sample')}. They are joined by position, so must be as many."
        )
    notes.add("joined", f"Joined {sheet.source} by position.")
    target = layout.target or sheet.names[0]
    sheet = replace(sheet, names=[target]) if len(sheet.names) == 1 else sheet
    return Joined(list(range(n_samples)), sheet, target)


def _key(
    sheet: Table, samples: list[str], name: str, features: list[str], source: str, layout: Layout
) -> str:
    """The sheet's column of ids: the one that `id` names, or the one that knows most samples."""
    given, target = find_name(sheet.names, layout.id), find_name(sheet.names, layout.target)
    positions = [p for p in range(len(sheet.names)) if p != target] if given is None else [given]
    texts = {sheet.names[p]: sheet.text(p) for p in positions or [0]}
    if ROW_NAMES in texts and len(texts) > 1 and counts_rows(texts[ROW_NAMES]):
        del texts[ROW_NAMES]  # That would be a join by position.
    wanted = set(samples) - {""}
    rows = {column: _rows_of(wanted, text, loosely=False) for column, text in texts.items()}
    if 2 * max(map(len, rows.values())) <= len(wanted):
        for column, text in texts.items():
            is_named = given is not None or folded(column) in SAMPLE_NAMES
            if is_named or not _matches_by_chance(column, text):
                rows[column] = _rows_of(wanted, text, loosely=True)
    key = max(rows, key=lambda column: len(rows[column]))
    if not rows[key]:
        crossed = any(not set(features).isdisjoint(text) for text in texts.values())
        raise InputError(
            f"No sample of {source} ({listing(samples, most=3)}) is in {sheet.source} "
            f"({listing(texts[key], most=3)}). "
            + (
                f"Check {ref('features_in_rows')}."
                if crossed
                else f"Spell the ids alike, or check {ref('id')}."
            )
        )
    close = [column for column in rows if 2 * len(rows[column]) > len(rows[key])]
    if (namesake := find_name(close, name)) is not None:
        return close[namesake]
    for rival in close:
        differ = any(rows[key].get(sample, row) != row for sample, row in rows[rival].items())
        if differ and texts[rival].is_unique().all():
            raise InputError(
                f"In {sheet.source}, both {key!r} and {rival!r} could be the ids of {source}, and "
                f"they give different labels. Name the right one as {ref('id')}."
            )
    return key


def _matches_by_chance(name: str, text: pl.Series) -> bool:
    """Any ids that hold a number would match a column such as the batch or the order of the run."""
    numbers = text.cast(pl.Float64, strict=False)
    if is_id_name(name) or numbers.has_nulls():
        return counts_rows(text)
    return bool(numbers.is_duplicated().any() or is_row_number(numbers, least=1))


def _rows_of(samples: set[str], text: pl.Series, *, loosely: bool) -> dict[str, int]:
    """The first row for each sample that a column knows."""
    row_of = _firsts(text)
    if not loosely:
        return {sample: row_of[sample] for sample in samples if sample in row_of}
    found = find_candidates(sorted(samples), row_of, barcodes=True)
    return {sample: row_of[names[0]] for sample, names in found.items()}


def _firsts(text: pl.Series) -> dict[str, int]:
    rows = (text.is_first_distinct() & (text != "")).arg_true()
    return dict(zip(text[rows].to_list(), rows.to_list(), strict=True))


def _first_rows(sheet: Table, key: str, wanted: list[str | None]) -> dict[str, int]:
    """Each id's row. It may have several, as for lanes, that agree in the `wanted` columns."""
    ids = sheet.text_of(key)
    row_of = _firsts(ids)
    first = np.array([row_of.get(id, row) for row, id in enumerate(ids)])
    for position in (find_name(sheet.names, name) for name in wanted):
        if position is None:
            continue
        text = sheet.text(position)
        if (differ := text != text[first]).any():
            twice = ids.filter(differ).unique(maintain_order=True)
            raise InputError(
                f"{sheet.source} repeats sample ids: {listing(twice)}, with rows that disagree in "
                f"{sheet.names[position]!r}. Keep one row for each."
            )
    return row_of


def _only_label(sheet: Table, key: str) -> str:
    """The target where none is given: the sheet's one other column, if it cannot be a feature."""
    others = sheet.without({key, ROW_NAMES})
    if len(others.names) == 1 and not typed(others, Notes())[0].columns[0].dtype.is_numeric():
        return others.names[0]
    raise OptionError(
        f"Say with {ref('target')} which column of {sheet.source} to join. "
        f"It has {listing(others.names)}."
    )
