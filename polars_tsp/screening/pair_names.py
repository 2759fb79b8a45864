"""From positions of columns to named pairs."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import repeated
from polars_tsp._core.errors import InputError, ref


def name_pairs(names: list[str], pairs: NDArray[np.void], sep: str) -> pl.DataFrame:
    """`pair`, `a` and `b` for records that hold the positions `a` and `b`."""
    known = pl.Series(names, dtype=pl.String)
    a, b = (known.gather(np.ascontiguousarray(pairs[end])) for end in "ab")
    return pl.DataFrame({"pair": a + sep + b, "a": a, "b": b})


def refuse_shared_labels(labels: pl.Series, other_columns: Collection[str] = ()) -> None:
    if shared := repeated([*other_columns, *labels]):
        raise InputError(
            f"The label {shared[0]!r} would stand for two things. "
            f"Choose another {ref('sep')}, one that is in no column name."
        )
