"""What a screen returns."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import polars as pl

from polars_tsp._core.atomic import staged, write_text
from polars_tsp._core.checks import FilePath, real_number
from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import Runner, Running
from polars_tsp.io import write_table
from polars_tsp.report import printing, render_report
from polars_tsp.report.finding import finding
from polars_tsp.results.screen import ScreenRecord
from polars_tsp.screening.significant import Selection, SignificantPairs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BYTES_A_PAIR = 160
_ROWS_A_GROUP = 2**18


@dataclass(frozen=True, repr=False, eq=False)
class ScreenResult(ScreenRecord):
    """The chosen pairs, and what chance alone would have chosen."""

    significant_pairs: SignificantPairs

    def all_significant(
        self, *, fdr: float | None = None, threads: int | None = None
    ) -> pl.DataFrame:
        """All pairs that hold up, best first: `pair, a, b, favours, mi, mi_p_adjusted`.

        With `fdr`, such as 0.05, the longer list with that false discovery rate, and that column.
        """
        runner = Running(threads=threads).runner
        chosen = self._select(fdr, runner)
        require_memory(
            _BYTES_A_PAIR * chosen.size,
            f"A table of {chosen.size:,} pairs",
            "Write it to a file with `write_significant`.",
        )
        return pl.concat(self.significant_pairs.tables(chosen, runner), rechunk=True)

    def write_significant(
        self, path: FilePath, *, fdr: float | None = None, threads: int | None = None
    ) -> None:
        """Write `all_significant()` as Parquet, in little memory however many pairs it has."""
        runner = Running(threads=threads).runner
        tables = self.significant_pairs.tables(self._select(fdr, runner), runner)
        with staged(path) as draft, tempfile.TemporaryDirectory(dir=draft.parent) as folder:
            parts = []
            for number, table in enumerate(tables):
                parts.append(Path(folder, f"{number}.parquet"))
                write_table(table, parts[-1])
            whole = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
            whole.sink_parquet(draft, row_group_size=_ROWS_A_GROUP)

    def _select(self, fdr: float | None, runner: Runner) -> Selection:
        if fdr is None:
            return Selection(self.significant_pairs.lowest_holding, self.n_significant)
        return self.significant_pairs.within_rate(real_number("fdr", fdr, most=1), runner)

    @property
    def finding(self) -> str:
        """The outcome in plain words."""
        return finding(self)

    def plot(
        self,
        panel: Literal["outcome", "strata", "forest", "pairs", "map", "permutations"] | None = None,
    ) -> "Figure":
        """The report's figures, or one `panel` of them, as a matplotlib figure.

        It shows as the last line of a notebook cell, and `savefig` writes it to a file.
        """
        from polars_tsp.report.figures import plot_screen

        return plot_screen(self, panel)

    def write_report(self, path: FilePath) -> None:
        """Write the report, one HTML file that needs nothing else, whole or not at all."""
        write_text(path, render_report(self))

    def __repr__(self) -> str:
        return printing.screen_text(self)

    def _repr_html_(self) -> str:
        return printing.screen_html(self)
