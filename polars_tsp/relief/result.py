"""What `permute` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class PermuteResult:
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

    def plot(self) -> "Figure":
        """The 20 best features' scores against their permuted ones, as a matplotlib figure."""
        from polars_tsp.report.figures import plot_permuted

        return plot_permuted(self)

    def __repr__(self) -> str:
        from polars_tsp.report import printing

        return printing.permuted_text(self)

    def _repr_html_(self) -> str:
        from polars_tsp.report import printing

        return printing.permuted_html(self)
