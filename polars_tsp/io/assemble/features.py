"""Features in rows: which column names them, and which columns are samples."""

import re
from collections.abc import Collection
from itertools import takewhile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.identifiers import counts_rows, looks_like_ids
from polars_tsp.data.names import are_numbered_alike, find_name, folded
from polars_tsp.data.vocabulary import FEATURE_ANNOTATION, LOCUS_ANNOTATION, names_features
from polars_tsp.data.words import MISSING_WORDS, as_labels, missing_labels
from polars_tsp.io.assemble.values import FeaturesInRows
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.measures import one_measure
from polars_tsp.io.parse.numbers import is_number
from polars_tsp.io.parse.rows import UNASSIGNED, no_header
from polars_tsp.io.parse.table import ROW_NAMES, ParsedFile, Table, refuse_repeats


def features_from_rows(
    opened: ParsedFile, layout: Layout, hints: Hints, notes: Notes
) -> FeaturesInRows:
    """The samples' columns. Names that the sample sheet knows are samples."""
    table, known = opened.table, hints.known
    if not opened.measured:
        key = _key(table, find_name(table.names, layout.id or opened.key), known)
        require_header(table, key, layout, known)
    if not opened.measured or (layout.measure and opened.annotations):
        table = one_measure(table, 0 if opened.measured else key, layout.measure, notes)
    names = table.text(0)
    samples = table.select(range(1, len(table.names)))
    if not opened.measured and layout.measure is None:
        samples = _samples(samples, table.names[0], names, layout.target, known, notes)
    if not samples.names:
        raise InputError(
            f"{table.source} has no column of numbers. Check {ref('features_in_rows')}."
        )
    refuse_repeats(samples.names, "sample names", table.source)
    notes.add(
        "orientation", f"Features are in rows, named by {table.names[0] or 'the row names'!r}."
    )
    rows = _named_rows(names, table, hints, notes)
    return FeaturesInRows(
        samples, (names if len(rows) == len(names) else names[rows]).to_list(), rows
    )


def _key(table: Table, given: int | None, known: Collection[str]) -> int:
    """The position of the feature names: the first column, unless it cannot hold them."""
    if given is not None:
        return given
    first, text, is_text = table.names[0], table.text(0), table.is_text()
    others = [p for p in range(1, len(is_text)) if is_text[p] or names_features(table.names[p])]
    if is_text[0] or (first and names_features(first)):
        # NanoString starts with each probe's class.
        repeats = 2 * text.n_unique() <= text.len() and not names_features(first)
        is_kind = others[:1] == [1] and (repeats or re.search("class|type", folded(first)))
        return 1 if is_kind and table.text(1).n_unique() > text.n_unique() else 0
    has_fractions = text.str.contains(r"^-?\d+[.,]\d+$").any()
    is_sample = first in known or are_numbered_alike(table.names[:3])
    measured = (is_sample or has_fractions) and not looks_like_ids(text)
    if others and (measured or counts_rows(text)):
        return others[0]
    if measured or (others and first != ROW_NAMES and not looks_like_ids(text)):
        raise InputError(
            f"The first column of {table.source}, {first!r}, holds numbers that may be a sample's. "
            f"Give the column of feature names as {ref('id')}."
        )
    return 0


def require_header(table: Table, key: int, layout: Layout, known: Collection[str]) -> None:
    """Refuse the first gene's counts as the samples' names."""
    is_text = table.is_text()
    names = [name for p, name in enumerate(table.names) if p != key and not is_text[p]]
    if not names or not all(map(is_number, names)) or all(name in known for name in names):
        return
    is_named = table.names[key] == ROW_NAMES or names_features(table.names[key])
    if not is_named and find_name(table.names, layout.id) is None:
        raise no_header(table.source, table.lines[0] - 1, names[0])


def _samples(
    table: Table,
    key: str,
    features: pl.Series,
    target: str | None,
    known: Collection[str],
    notes: Notes,
) -> Table:
    """The table without the columns that describe features, which stand around the samples."""
    names, is_text = table.names, dict(zip(table.names, table.is_text(), strict=True))
    row = None if known or target is None else find_name(features.to_list(), target)
    labels = [None] * len(names) if row is None else as_labels(table.row(row)).to_list()
    labelled = {name for name, label in zip(names, labels, strict=True) if label or name in known}
    are_numbered = bool(labelled) and all(re.search(r"\d", name) for name in labelled)
    has_loci = any(re.match("chr|seqname|length", folded(name)) for name in names)

    def describes(name: str) -> bool:
        if name == ROW_NAMES or is_text[name] or name in labelled:
            return name == ROW_NAMES or is_text[name]
        return bool(
            FEATURE_ANNOTATION.fullmatch(folded(name))
            or (has_loci and LOCUS_ANNOTATION.fullmatch(folded(name)))
            or names_features(name)
            or (row is not None and are_numbered and not re.search(r"\d", name))
        )

    around = dict.fromkeys([*takewhile(describes, names), *takewhile(describes, names[::-1])])
    among = [name for name in names if is_text[name] and name not in around]
    text = [
        name for name in around if name and name not in labelled and _lacks_numbers(table, name)
    ]
    if text:
        notes.add(
            "annotations", f"Left out columns that describe features, not samples: {listing(text)}."
        )
    if failed := among + [name for name in around if name in labelled]:
        notes.warn(
            "empty_samples",
            f"Left out samples of {table.source} that hold no numbers: {listing(failed)}.",
        )
    if numeric := [name for name in around if name and name not in (*text, *failed)]:
        notes.warn(
            "numeric_annotations",
            f"Left out columns of {table.source} that seem to describe features: "
            f"{listing(numeric)}.",
            "If one is a sample, give it a label.",
        )
    if key == ROW_NAMES and text and features.str.contains(r"^\d+$").all():
        notes.warn(
            "row_names",
            f"The features of {table.source} are named by its row names, "
            f"{listing(features, most=3)}.",
            f"If those are only row numbers, give a column such as {text[0]!r} as {ref('id')}.",
        )
    return table.without({*around, *among})


def _lacks_numbers(table: Table, name: str) -> bool:
    return not any(map(is_number, table.text_of(name).head(50)))


def _named_rows(names: pl.Series, table: Table, hints: Hints, notes: Notes) -> NDArray[np.intp]:
    words = names.filter(names.str.to_lowercase().is_in(MISSING_WORDS)).to_list()
    # The fly has genes named na and nan.
    genes = [name for name in ("na", "nan") if words.count(name) == 1]
    nameless = names.is_in([word for word in missing_labels(words) if word not in genes])
    if nameless.all():
        raise InputError(
            f"{table.source} has no feature names in {table.names[0]!r}. Give {ref('id')}."
        )
    if n_nameless := int(nameless.sum()):
        notes.warn(
            "nameless",
            f"Left out {counted(n_nameless, 'row')} of {table.source} with no feature name.",
        )
    unassigned = names.filter(names.str.contains(f"^({UNASSIGNED})$"))
    if (totals := names.is_in([name for name in unassigned if not hints.names(name)])).any():
        notes.warn(
            "unassigned",
            f"Left out the counts of unassigned reads: {listing(names.filter(totals))}.",
        )
    return np.flatnonzero(~(nameless | totals).to_numpy())
