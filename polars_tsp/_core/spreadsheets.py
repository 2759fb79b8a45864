"""Tables as text in which no name or cell can act as a formula."""

import polars as pl

from polars_tsp._core.checks import listing, repeated
from polars_tsp._core.errors import InputError

_FORMULA_START = r"^([-=+@\t\r])"
_TEXT = (pl.String, pl.Categorical, pl.Enum)


def without_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    names = _as_text(pl.Series(frame.columns)).to_list()
    if clashes := repeated(names):
        raise InputError(f"As text, {listing(clashes)} would name two columns. Write Parquet.")
    escaped = pl.DataFrame([_as_text(c) if isinstance(c.dtype, _TEXT) else c for c in frame])
    escaped.columns = names
    return escaped


def _as_text(cells: pl.Series) -> pl.Series:
    """The cells with an apostrophe before anything that a spreadsheet would run."""
    text = cells.alias("").cast(pl.String)  # polars would take a name like ^a$ as a pattern.
    return text.str.replace(_FORMULA_START, "'$1").alias(cells.name)
