"""Samples in rows: which column holds their ids."""

import polars as pl

from polars_tsp._core.checks import did_you_mean
from polars_tsp.data.identifiers import counts_rows, is_identifier, looks_like_ids
from polars_tsp.data.names import find_candidates, find_name, folded, matching
from polars_tsp.data.vocabulary import ID_NAME, SAMPLE_NAME, SAMPLE_NAMES
from polars_tsp.io.layout import Layout
from polars_tsp.io.parse.table import ROW_NAMES, Table, unknown_name

_FIRST_COLUMNS = 12


def find_id_column(
    table: Table, declared: str | None, sheet: Table | None, layout: Layout
) -> int | None:
    names = table.names
    if (given := find_name(names, layout.id)) is not None:
        return given
    if layout.id is not None and (sheet is None or find_name(sheet.names, layout.id) is None):
        if ROW_NAMES in names and not did_you_mean(layout.id, names):
            return names.index(ROW_NAMES)
        raise unknown_name(table.source, layout.id, "id", names)
    taken = {find_name(names, name) for _, name in layout.roles}
    free = [p for p in range(len(names)) if p not in taken]
    guess = names.index(declared) if declared in names else None
    # An index that repeats its classes or patients names no samples.
    if guess is None or (guess in taken and table.text(guess).is_duplicated().any()):
        guess = _guess(table, free)
    if sheet is None or (guess is not None and _share_known(table.text(guess), sheet) > 0.5):
        return guess
    is_text = table.is_text()
    others = [p for p in free if is_text[p] or p < _FIRST_COLUMNS][: 4 * _FIRST_COLUMNS]
    for p in sorted(others, key=lambda p: (not is_text[p], -table.text(p).n_unique())):
        text, is_shared = table.text(p), names[p] in sheet.names
        # A gene's counts could be among the sheet's numbers by chance.
        could_be = (is_text[p] and text.n_unique() > 2) or is_identifier(text)
        is_count = not is_text[p] and not (is_shared and names[p])
        share = 0.9 if is_count else 0.5
        if could_be and not (is_count and counts_rows(text)) and _share_known(text, sheet) > share:
            return p
    return guess


def _guess(table: Table, free: list[int]) -> int | None:
    """The column of sample ids: by its name, or the first column if it looks the part."""
    like_ids = sorted(set(matching(table.names, f"{ID_NAME}|{SAMPLE_NAME}")) & set(free))
    by_name = {folded(table.names[p]): p for p in reversed(like_ids)}
    if named := [by_name[name] for name in SAMPLE_NAMES if name in by_name]:
        return named[0]
    has_row_names = table.names[0] == ROW_NAMES
    for position in free[: 1 + has_row_names]:
        if looks_like_ids(table.text(position)):
            return position
    for position in like_ids:
        if table.names[position] != ROW_NAMES and table.text(position).is_unique().all():
            return position
    return 0 if has_row_names and not counts_rows(table.text(0)) else None


def _share_known(text: pl.Series, sheet: Table) -> float:
    """The share of these names that one of the sheet's columns has."""
    names = text.unique(maintain_order=True).to_list()
    columns = [sheet.text(position).to_list() for position in range(len(sheet.names))]
    if (exact := max(len(set(names).intersection(each)) for each in columns)) > len(names) / 2:
        return exact / len(names)
    if not looks_like_ids(pl.Series(names)):
        return 0.0
    return max(len(find_candidates(names, each, barcodes=True)) for each in columns) / len(names)
