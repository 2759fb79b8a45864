"""Words among values: those that mean missing, and those that are typing errors."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import polars as pl

from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.frames import are_whole


class _Word(NamedTuple):
    is_plain: bool
    """Whether programs write it for a missing value, so that it needs no warning."""
    can_be_label: bool
    """Whether it names a class in real studies, and so is missing only among numbers."""


_MISSING = {
    word: kind
    for kind, words in {
        _Word(True, False): "|na|nan|n/a|<na>",
        _Word(True, True): "none|null",
        _Word(False, True): "undetermined|filtered|unknown",
        _Word(False, False): (
            "-|--|---|'--|–|—|?|.|missing|not available|not applicable|not reported|"
            "[not available]|[not applicable]|[not evaluated]|[not reported]|[unknown]|"
            "[discrepancy]|#n/a|#value!|#div/0!|#num!|#ref!|#name?|#null!"
        ),
    }.items()
    for word in words.split("|")
}
MISSING_WORDS = tuple(_MISSING)
"""In lower case."""
PLAIN_WORDS = tuple(word for word, kind in _MISSING.items() if kind.is_plain)


def missing_labels(labels: Iterable[str], more: Collection[str] = ()) -> list[str]:
    """Those of a column's distinct `labels` that mean missing.

    >>> missing_labels(["None", "NA", "[Not Available]", "-"]), missing_labels(["+", "-", "Na"])
    (['NA', '[Not Available]', '-'], [])
    """
    words = {label: label.strip() for label in labels}
    own = {"Na", *(("-", "--", "–") if any(set(word) == {"+"} for word in words.values()) else ())}
    listed = {word for word, kind in _MISSING.items() if not kind.can_be_label}
    asked = {word.lower() for word in more}
    return [
        label
        for label, word in words.items()
        if word.lower() in asked or (word.lower() in listed and word not in own)
    ]


def as_labels(text: pl.Series, keep: Collection[str] = (), more: Collection[str] = ()) -> pl.Series:
    """Text with the words for a missing label as null, but for those to `keep`."""
    cells = text.alias("").cast(pl.String)
    missing = set(missing_labels(set(cells.to_list()) - {None}, more)).difference(keep)
    return (cells.set(cells.is_in(missing), None) if missing else cells).alias(text.name)


def text_as_numbers(column: pl.Series) -> pl.Series:
    """What a person would read each cell as, null where that is no number."""
    return column.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)


def without_blanks(column: pl.Series) -> pl.Series:
    """The text cells that are neither null nor a word for a missing value."""
    return column.filter(~column.str.strip_chars().str.to_lowercase().is_in(MISSING_WORDS))


def are_mostly_numbers(numbers: pl.Series, words: pl.Series) -> bool:
    """Whether a column with these cells is a measurement with stray words, rather than labels."""
    if numbers.is_empty():
        return False
    # A gene that is below the limit of detection in most samples is still a gene.
    return numbers.len() >= words.len() or (
        numbers.n_unique() >= words.n_unique()
        if not are_whole(numbers)
        else numbers.n_unique() > 2 * words.n_unique()
    )


def check_numeric(column: pl.Series, name: str, remedy: str) -> None:
    """Refuse text that is mostly numbers: treating it as labels would hide a typing error."""
    filled = without_blanks(column)
    numbers = text_as_numbers(filled)
    if not are_mostly_numbers(numbers.drop_nulls(), filled.filter(numbers.is_null())):
        return
    mistyped = (column.is_not_null() & column.cast(pl.Float64, strict=False).is_null()).arg_true()
    if mistyped.is_empty():
        raise InputError(
            f"Column {name!r} holds numbers stored as text, such as {filled[0]!r}. Cast it "
            f"to Float64 (or to Categorical, for labels), or leave it out with {ref('exclude')}."
        )
    raise InputError(
        f"Column {name!r} is mostly numbers, but row {mistyped[0] + 1} holds "
        f"{column[mistyped[0]]!r}. {remedy}"
    )
