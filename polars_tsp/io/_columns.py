"""Which columns of a table are ids, annotations or nameless, and turning genes into columns."""

import re
from collections.abc import Collection, Iterable

import polars as pl

from polars_tsp._checks import counted, listing, repeated
from polars_tsp.errors import InputError, ref
from polars_tsp.io._layout import Notes
from polars_tsp.io._names import ID_NAMES, find_name, folded
from polars_tsp.io._numbers import NUMBER_LIKE
from polars_tsp.io._typed import Table
from polars_tsp.study.words import MISSING_WORDS

ROW_NAMES = ""
"""The name, while a table is being read, of a first column that has none."""

_NO_NAME = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_\d+__")
_OTHER_ID = re.compile(
    r"(?i:(patient|subject|participant|individual|donor|sample|specimen|case|mouse|rat|animal)"
    r"[ _.-]?(id|no|nr|num|number|#)?\.?|.*[ _.](id|no\.))|No\.?|Nr\.?|#"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d 00:00:00|\d\d?-(Mar|Sep|Oct|Dec)")
# What featureCounts, GCT, Salmon, RSEM, BioMart and others put beside the samples, folded.
_ANNOTATION = re.compile(
    r"chr|chrom|chromosome(name)?|seqnames?|strand|width|gc(content)?|description|name|id"
    r"|(gene|tx|transcript|chrom)?(start|end|stop)(position)?|(gene|effective|transcript)?length"
    r"|(ensembl|entrez|ncbi|hgnc)?(gene|transcript|probe)?(id|name|symbol|type|biotype)s?"
    r"|entrez(gene)?|gene|probe(set)?(id)?|idref|gweight"
)
_VALUE_WORDS = (*MISSING_WORDS, "true", "false", "inf", "-inf")
# What HTSeq and STAR put among the genes.
_TOTALS = (
    "N_unmapped",
    "N_multimapping",
    "N_noFeature",
    "N_ambiguous",
    "__no_feature",
    "__ambiguous",
    "__too_low_aQual",
    "__not_aligned",
    "__alignment_not_unique",
)


def without(table: Table, names: Collection[str]) -> Table:
    kept = [position for position, name in enumerate(table.names) if name not in names]
    return table.select(kept, [table.names[position] for position in kept])


def text_of(table: Table, name: str) -> pl.Series:
    return table.text(table.names.index(name))


def without_nameless(table: Table, notes: Notes) -> Table:
    """The table with no nameless columns, but for row names at its start."""
    names = {p: name for p, name in enumerate(table.names) if not _NO_NAME.fullmatch(name)}
    nameless = [p for p in range(len(table.names)) if p not in names]
    filled = [p for p in nameless if (table.text(p) != "").any()]
    if filled and filled[0] < min(names, default=len(table.names)):
        names = {filled.pop(0): ROW_NAMES} | names
    if not names:
        raise InputError(f"{table.source} has no named columns. Add a header.")
    if filled:
        positions = listing(position + 1 for position in filled)
        notes.warn(f"Left out the columns of {table.source} that have no name: {positions}.")
    return table.select(list(names), list(names.values()))


def refuse_repeats(names: Iterable[str], what: str, source: str, remedy: str = "") -> None:
    if twice := repeated(filter(None, names)):
        raise InputError(
            f"{source} repeats {what}: {listing(twice, most=20)}. Make each one unique{remedy}."
        )


def warn_of_dates(table: Table, notes: Notes) -> None:
    if dates := list(filter(_DATE.fullmatch, table.names)):
        notes.warn(
            f"Some features of {table.source} are named like dates: {listing(dates)}. "
            "A spreadsheet does that to genes such as SEPT2; restore their names."
        )


def is_row_numbers(text: pl.Series) -> bool:
    return any(
        text.to_list() == [str(first + row) for row in range(text.len())] for first in (0, 1)
    )


def is_id_name(name: str) -> bool:
    return bool(_OTHER_ID.fullmatch(name))


def guess_id(table: Table, taken: Collection[str | None]) -> str | None:
    """The column of sample ids: by its name, or the first column if it looks the part."""
    free = [name for name in table.names if name not in taken]
    by_name = {folded(name): name for name in reversed(free)}
    if named := [by_name[name] for name in ID_NAMES if name in by_name]:
        return named[0]
    for name in free[: 1 + (ROW_NAMES in free)]:
        if _looks_like_ids(text_of(table, name)):
            return name
    for name in filter(is_id_name, free):
        if text_of(table, name).is_unique().all():
            return name
    if ROW_NAMES in free and not is_row_numbers(text_of(table, ROW_NAMES)):
        return ROW_NAMES
    return None


def _looks_like_ids(text: pl.Series) -> bool:
    """Mostly distinct words or zero-padded codes. A few repeats are a mistake to report."""
    filled = text.filter(~text.str.to_lowercase().is_in(_VALUE_WORDS))
    wordy = 2 * filled.str.contains(NUMBER_LIKE).sum() < filled.len()
    padded = filled.str.contains(r"^0\d+$").any() and not filled.str.contains("[.,]").any()
    return (wordy or padded) and filled.n_unique() > 0.75 * text.len()


def turn(table: Table, id: str | None, notes: Notes) -> tuple[pl.Series, Table]:
    """The sample ids and the table with samples in rows, from one with features in rows."""
    annotations = [
        name
        for name, wordy in zip(table.names, table.wordy(), strict=True)
        if name and (wordy or _ANNOTATION.fullmatch(folded(name)))
    ]
    key = _feature_column(table, id, annotations)
    names = table.text(key).to_list()
    if others := [name for name in annotations if name != table.names[key]]:
        notes.append(f"Left out columns that describe features, not samples: {listing(others)}.")
    if table.names[key] == ROW_NAMES and others and all(map(str.isdigit, names)):
        notes.warn(
            f"The features of {table.source} are named by its row names, {listing(names, most=3)}. "
            f"If those are only row numbers, give a column such as {others[0]!r} as {ref('id')}."
        )
    samples = without(table, {ROW_NAMES, table.names[key], *annotations})
    if not samples.names:
        raise InputError(
            f"{table.source} has no column of numbers. Check {ref('features_in_rows')}."
        )
    refuse_repeats(samples.names, "sample names", table.source)
    among = table.names[table.names.index(samples.names[0]) : table.names.index(samples.names[-1])]
    if failed := [n for n in others if n in among and not _ANNOTATION.fullmatch(folded(n))]:
        notes.warn(f"Left out samples of {table.source} that hold no numbers: {listing(failed)}.")
    if not any(names):
        raise InputError(
            f"{table.source} has no feature names in {table.names[key]!r}. Give {ref('id')}."
        )
    if nameless := names.count(""):
        notes.warn(f"Left out {counted(nameless, 'row')} of {table.source} with no feature name.")
    if totals := [name for name in _TOTALS if name in names]:
        notes.append(f"Left out the counts of unassigned reads: {listing(totals)}.")
    notes.append(f"Features are in rows, named by {table.names[key] or 'the row names'!r}.")
    return pl.Series(samples.names), without(samples.turned(names), {"", *totals})


def _feature_column(table: Table, id: str | None, annotations: list[str]) -> int:
    """The position of the feature names: the first column, unless it holds other numbers."""
    if (given := find_name(table.names, id)) is not None:
        return given
    first, text = table.names[0], table.text(0)
    if first in annotations:
        return 0
    measured = text.str.contains(r"^-?\d+[.,]\d+$").any() and not _looks_like_ids(text)
    if annotations and (measured or is_row_numbers(text)):
        return table.names.index(annotations[0])
    if measured or (annotations and first != ROW_NAMES):
        raise InputError(
            f"The first column of {table.source}, {first!r}, holds numbers that may be a sample's. "
            f"Give the column of feature names as {ref('id')}."
        )
    return 0
