"""What a screen returns."""

from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from polars_tsp._checks import FilePath
from polars_tsp._options import declared
from polars_tsp._permutations import ALPHA
from polars_tsp.io import staged
from polars_tsp.relief.options import Tuning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_PAIRS_FOR_RELIEF = 5


@dataclass(frozen=True, repr=False, eq=False)
class ScreenResult:
    """The chosen pairs, and what chance alone would have chosen."""

    summary: pl.DataFrame
    """One row a pair, best first. A pair holds up when `mi_p_adjusted` ≤ 0.05."""
    permutations: pl.DataFrame
    """`permutation, pair, a, b, mi, relief`: each permuted labeling's own pairs."""
    options: dict[str, Any]
    """The options in force, with the seed."""
    features: pl.DataFrame
    """Each sample's identifiers, target and strata, then one Boolean column a chosen pair."""
    values: pl.DataFrame
    """The features of the chosen pairs, as they were compared."""
    groups: pl.Series
    """Each sample's class, or its bin of a numeric target, as an Enum."""
    n_features: int
    left_out: dict[str, str]
    """Column → why it was not searched."""
    notes: list[str]

    @property
    def n_pairs(self) -> int:
        """How many pairs were searched."""
        return comb(self.n_features, 2)

    @property
    def significant(self) -> pl.DataFrame:
        """The rows of `summary` that hold up."""
        return self.summary.filter(pl.col("mi_p_adjusted") <= ALPHA)

    @property
    def changed_relief_options(self) -> dict[str, Any]:
        """Those of Relief's `options` that differ from their defaults."""
        return {
            each.name: self.options[each.name]
            for each in declared(Tuning)
            if self.options.get(each.name, each.default) != each.default
        }

    @property
    def finding(self) -> str:
        """The outcome in plain words."""
        from polars_tsp.report.finding import finding

        return finding(self)

    def plot(self, panel: Literal["pairs", "map", "permutations"] | None = None) -> "Figure":
        """The report's figures, or one `panel` of them, as a matplotlib figure.

        It shows as the last line of a notebook cell, and `savefig` writes it to a file.
        """
        from polars_tsp.report.figures import plot_screen

        return plot_screen(self, panel)

    def write_report(self, path: FilePath) -> None:
        """Write the report, one HTML file that needs nothing else, whole or not at all."""
        from polars_tsp.report import render_report

        with staged(path) as draft:
            draft.write_bytes(render_report(self).encode())

    def __repr__(self) -> str:
        from polars_tsp.report import printing

        return printing.screen_text(self)

    def _repr_html_(self) -> str:
        from polars_tsp.report import printing

        return printing.screen_html(self)
