"""Words among values: those that mean missing, and those that spoil a column of numbers."""

import polars as pl

from polars_tsp.errors import InputError, ref

MISSING_WORDS = ("", "na", "nan", "n/a", "#n/a", "null")


def text_as_numbers(column: pl.Series) -> pl.Series:
    """What a person would read each cell as, null where that is no number."""
    return column.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)


def without_blanks(column: pl.Series) -> pl.Series:
    """The text cells that are neither null nor a word for a missing value."""
    return column.filter(~column.str.strip_chars().str.to_lowercase().is_in(MISSING_WORDS))


def refuse_spoilt_numbers(column: pl.Series, name: str, remedy: str) -> None:
    """Refuse text that is mostly numbers: treating it as labels would hide a typing error."""
    filled = without_blanks(column)
    numbers = text_as_numbers(filled).drop_nulls()
    # A gene that is 'Undetermined' in most samples is still a gene.
    measured = (numbers != numbers.floor()).any() and 3 * numbers.n_unique() > 2 * filled.n_unique()
    if 2 * numbers.len() <= filled.len() and not measured:
        return
    spoilt = (column.is_not_null() & column.cast(pl.Float64, strict=False).is_null()).arg_true()
    if spoilt.is_empty():
        raise InputError(
            f"Column {name!r} holds numbers stored as text, such as {filled[0]!r}. Cast it "
            f"to Float64 (or to Categorical, for labels), or leave it out with {ref('exclude')}."
        )
    raise InputError(
        f"Column {name!r} is mostly numbers, but row {spoilt[0] + 1} holds "
        f"{column[spoilt[0]]!r}. {remedy}"
    )
