"""What a permutation test of Relief found."""

from dataclasses import dataclass
from typing import Any

import polars as pl


@dataclass(frozen=True, repr=False, eq=False)
class PermuteRecord:
    """Relief scores beside those of permuted targets. None and null mean that there is no value."""

    observed: dict[str, float | None]
    """Feature → score."""
    standardized: dict[str, float | None]
    """Feature → how many standard deviations the score lies above its permuted scores' mean."""
    permutations: pl.DataFrame
    """`permutation` (from 1), `feature` and `value`, feature by feature."""
    options: dict[str, Any]
    """The options in force, the seed among them. Passing them to `permute` repeats the call."""
    summary: pl.DataFrame
    """`feature, observed, null_mean, null_sd, standardized, p_value, p_adjusted`."""
    left_out: dict[str, str]
    """Column → why it is no feature."""
