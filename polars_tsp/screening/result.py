"""What a screen returns."""

import tempfile
from dataclasses import dataclass
from math import comb
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from polars_tsp._core.atomic import staged
from polars_tsp._core.checks import FilePath
from polars_tsp._core.limits import require_memory
from polars_tsp._core.options import declared
from polars_tsp._core.parallel import Running
from polars_tsp.io import write_table
from polars_tsp.relief.tuning import Tuning
from polars_tsp.screening.effects import EFFECT_KINDS
from polars_tsp.screening.significant import SignificantPairs
from polars_tsp.stats.permutations import ALPHA
from polars_tsp.study.design import Design
from polars_tsp.study.target import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_PAIRS_FOR_RELIEF = 5

_BYTES_A_PAIR = 160
_ROWS_A_GROUP = 2**18


@dataclass(frozen=True, repr=False, eq=False)
class ScreenResult:
    """The chosen pairs, and what chance alone would have chosen."""

    summary: pl.DataFrame
    """One row a pair, best first. A pair holds up when `mi_p_adjusted` ≤ 0.05."""
    permutations: pl.DataFrame
    """`permutation, pair, a, b, mi, relief`: each permuted labeling's own best pairs."""
    options: dict[str, Any]
    """The options in force, with the seed."""
    features: pl.DataFrame
    """Each sample's identifiers, target and design, then one Boolean column a chosen pair."""
    values: pl.DataFrame
    """The features of the chosen pairs, as they were compared."""
    groups: pl.Series
    """Each sample's class, its bin of a numeric target, or its event, as an Enum."""
    genes: pl.DataFrame
    """`gene, n_pairs, direction, partner, mi, pair_score, own_score`, by falling `n_pairs`."""
    target: Target
    design: Design
    adjusted: bool
    """Whether `mi` is the adjusted score, rather than the exact information."""
    no_relief: str | None
    """Why Relief's columns are null, if they are."""
    left_out: dict[str, str]
    """Column → why it was not searched."""
    changes: list[str]
    """What a default did to keep a finding true. `notes` has these too."""
    notes: list[str]
    census: SignificantPairs

    @property
    def n_features(self) -> int:
        return self.genes.height

    @property
    def effect_kind(self) -> str:
        return EFFECT_KINDS[self.target.task]

    @property
    def n_significant(self) -> int:
        """How many of all pairs hold up, whatever `k` and `disjoint`."""
        return int(self.genes["n_pairs"].sum()) // 2

    def all_significant(self, *, threads: int | None = None) -> pl.DataFrame:
        """Those pairs, best first: `pair, a, b, favours, mi, mi_p_adjusted`."""
        require_memory(
            _BYTES_A_PAIR * self.n_significant,
            f"A table of {self.n_significant:,} pairs",
            "Write it to a file with `write_significant`.",
        )
        return pl.concat(self.census.tables(Running(threads=threads).runner), rechunk=True)

    def write_significant(self, path: FilePath, *, threads: int | None = None) -> None:
        """Write `all_significant()` as Parquet, in little memory however many pairs it has."""
        with staged(path) as draft, tempfile.TemporaryDirectory(dir=draft.parent) as folder:
            parts = []
            for number, table in enumerate(self.census.tables(Running(threads=threads).runner)):
                parts.append(Path(folder, f"{number}.parquet"))
                write_table(table, parts[-1])
            whole = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
            whole.sink_parquet(draft, row_group_size=_ROWS_A_GROUP)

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

    def plot(
        self, panel: Literal["outcome", "strata", "pairs", "map", "permutations"] | None = None
    ) -> "Figure":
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
