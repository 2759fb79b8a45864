"""From the samples' values to the frame of their features."""

import polars as pl

from polars_tsp._core.checks import counted, listing, repeated
from polars_tsp._core.errors import ref
from polars_tsp.data.identifiers import as_ids, is_identifier
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import distinct, find_candidates, matching
from polars_tsp.data.vocabulary import ID_NAME
from polars_tsp.io.assemble.genes import collapsed, genes_of, warn_of_dates
from polars_tsp.io.assemble.values import MatrixValues, Values
from polars_tsp.io.layout import Hints, Layout, Notes
from polars_tsp.io.parse.cells import refuse_malformed
from polars_tsp.io.parse.table import as_text

_NOTABLE_SHARE, _NOTABLE_COUNT = 0.1, 5


def feature_matrix(values: Values, layout: Layout, hints: Hints, notes: Notes) -> FeatureMatrix:
    """The features, under distinct names. Faults count only in those that are needed."""
    source, names, needed = values.table.source, values.names, hints.needed
    if layout.gene_map is not None:
        genes = genes_of(names, layout.gene_map, layout, notes, stacked=hints.lacking is not None)
        is_text = values.is_text()
        if lost := [name for p, name in enumerate(names) if name not in genes and not is_text[p]]:
            notes.warn(
                "unmapped",
                f"Left out {counted(len(lost), 'feature')} for which {ref('gene_map')} has no "
                f"gene, or several: {listing(lost)}.",
            )
        values = values.select([p for p, name in enumerate(names) if name in genes or is_text[p]])
        names = [genes.get(name, name) for name in values.names]
    if not names:
        return FeatureMatrix([], pl.DataFrame())
    matter = None
    if needed is not None:
        found = find_candidates(needed, names, barcodes=False).values()
        matter = {name for candidates in found for name in candidates}
    else:
        warn_of_dates(names, source, notes)
    own = distinct(names)
    merges = own is not names and layout.collapse is not None
    twice = [] if own is names or merges else repeated(names)
    if twice := [name for name in twice if matter is None or name in matter]:
        notes.warn(
            "repeated",
            f"{source} repeats {counted(len(twice), 'feature name')}: {listing(twice)}. All are "
            f"kept, the later ones as {twice[0] + '#2'!r} and so on.",
            f"{ref('collapse')} merges them.",
        )
    if merges and isinstance(values, MatrixValues):
        values = values.as_columns()
    typed = values.to_features(own, layout.missing_as_zero, notes)
    mixed = [each for each in typed.mixed if matter is None or names[each.position] in matter]
    refuse_malformed(mixed, own)
    if mixed:
        notes.warn(
            "mixed",
            f"Read columns of {source} as text, though they hold some numbers: "
            f"{listing(own[each.position] for each in mixed)}.",
            f"If they are features, list their words in {ref('missing')}; if not, name them in "
            f"{ref('exclude')}.",
        )
    notes.note_missing(source)
    _note_missing_share(typed.share_missing, len(names) * values.n_samples, source, layout, notes)
    if isinstance(values, MatrixValues):
        return typed.features
    frame = typed.features.table()
    for position in matching(own, ID_NAME):
        _make_text_if_ids(frame, position)
    if merges and layout.collapse:
        frame = collapsed(frame, names, layout.collapse, notes)
    return FeatureMatrix(frame.columns, frame)


def _note_missing_share(
    share: float, n_cells: int, source: str, layout: Layout, notes: Notes
) -> None:
    sentence = f"{share:.1%} of the values of {source} are missing."
    if share and layout.missing_as_zero:
        notes.add("missing", f"{sentence} They were read as 0.")
    elif share >= _NOTABLE_SHARE and round(share * n_cells) >= _NOTABLE_COUNT:
        notes.warn("missing", sentence, f"If they stand for 0, set {ref('missing_as_zero')}.")
    elif share:
        notes.add("missing", sentence)


def _make_text_if_ids(frame: pl.DataFrame, position: int) -> None:
    """A further id, such as a patient's number, must never be paired with a gene."""
    column = frame.to_series(position)
    if column.dtype.is_numeric() and column.count() and is_identifier(column):
        text = as_text(column.alias("")).replace("", None)
        frame.replace_column(position, as_ids(text).alias(column.name))
