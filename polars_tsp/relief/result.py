"""What `permute` returns."""

from typing import TYPE_CHECKING

from polars_tsp.report import printing
from polars_tsp.results import PermuteRecord

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PermuteResult(PermuteRecord):
    """Relief scores beside those of permuted targets."""

    def plot(self) -> "Figure":
        """The 20 best features' scores against their permuted ones, as a matplotlib figure."""
        from polars_tsp.report.figures import plot_permuted

        return plot_permuted(self)

    def __repr__(self) -> str:
        return printing.permuted_text(self)

    def _repr_html_(self) -> str:
        return printing.permuted_html(self)
