"""From positions of columns to named pairs."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._frames import repeated
from polars_tsp.errors import InputError, OptionError


def check_sep(sep: object) -> str:
    if not isinstance(sep, str):
        raise OptionError(f"sep must be text, such as '__', not {sep!r}.")
    return sep


def name_pairs(names: list[str], pairs: NDArray[np.void], sep: str) -> pl.DataFrame:
    """`pair`, `a` and `b` for records that hold the positions `a` and `b`."""
    known = pl.Series(names, dtype=pl.String)
    a, b = (known.gather(np.ascontiguousarray(pairs[end])) for end in "ab")
    return pl.DataFrame({"pair": a + sep + b, "a": a, "b": b})


def refuse_shared_labels(labels: pl.Series, other_columns: Collection[str] = ()) -> None:
    if shared := repeated([*other_columns, *labels]):
        raise InputError(
            f"The label {shared[0]!r} would stand for two things. "
            "Choose another `sep`, one that is in no column name."
        )
