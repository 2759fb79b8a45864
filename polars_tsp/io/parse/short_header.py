"""A header with a name too few: R's above row names, or any above rows that end in a separator."""

from collections.abc import Collection

from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.names import are_numbered_alike, find_name, folded
from polars_tsp.data.vocabulary import SAMPLE_NAMES, is_id_name, names_features
from polars_tsp.io.layout import Layout
from polars_tsp.io.parse.numbers import is_fraction, is_number


def has_row_names(
    names: list[str], rows: list[list[str]], source: str, layout: Layout, known: Collection[str]
) -> bool:
    """For rows of one cell more than the header, of which the last is empty.

    `known` are the cells of a sample sheet.
    """
    columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=True)]
    first = columns[0]
    if not (names[0] and names[-1]) or len(set(first)) < len(first) or any(map(is_fraction, first)):
        return False
    if find_name(names, layout.id) == 0 and first != columns[1] and not _counts_up(first):
        return False
    if layout.features_in_rows and names[0] in known:
        return True
    # The name above the last column of words is a sample's or a gene's, like those after it.
    n_text = next((p for p in range(1, len(names)) if any(map(is_number, columns[p]))), 1)
    if are_numbered_alike(names[n_text - 1 : n_text + 2]) and not _counts_up(first):
        return True
    if (target := find_name(names, layout.target)) is not None:
        shifted, plain = (_are_labels(columns[target + shift]) for shift in (1, 0))
        if shifted != plain or target == len(names) - 1:
            return shifted
    if names_features(names[0]) or is_id_name(names[0]) or folded(names[0]) in SAMPLE_NAMES:
        return first == columns[1] or (_counts_up(first) and n_text > 1)
    starts_apart = not are_numbered_alike(names[:3]) and not _counts_up(first)
    has_samples = names[-1] in known or are_numbered_alike(names[1:4])
    if layout.features_in_rows and starts_apart and has_samples:
        return False
    raise InputError(
        f"The header of {source} is one name short, and its rows end in an empty cell. If the rows "
        f"start with row names, as R writes them, start the header with a separator. If "
        f"{names[0]!r} is the name of the first column, pass {ref('id', names[0])}."
    )


def _counts_up(cells: list[str]) -> bool:
    return cells == [str(number) for number in range(1, len(cells) + 1)]


def _are_labels(cells: list[str]) -> bool:
    return any(cells) and 2 * len(set(cells)) <= len(cells) and not any(map(is_fraction, cells))
