"""What a run is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from polars_tsp._core.options import Options, declared, option
from polars_tsp._core.parallel import Running
from polars_tsp.io import Layout
from polars_tsp.pipeline.signature_run import SignatureOptions
from polars_tsp.pipeline.values import build, paths_of, within_cohorts
from polars_tsp.report.downloads import FigureFormat
from polars_tsp.screening.options import ScreenOptions


@dataclass(frozen=True, kw_only=True)
class Exporting(Options):
    figures: FigureFormat | None = option(
        None, "Also save the report's figures in this format, and its tables as TSV."
    )


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Exporting):
    """Which files a run writes beside the usual ones."""

    fdr: float | None = option(
        None, "Also list all pairs within this false discovery rate, such as 0.05.", most=1
    )


PARTS = (Layout, ScreenOptions, SignatureOptions, OutputOptions)
RUNNING = {each.name for each in declared(Running)}


@dataclass(frozen=True)
class Request:
    """The tables of a study, how to read them, and how to screen them."""

    tables: tuple[str, ...]
    layout: Layout
    screening: ScreenOptions
    learning: SignatureOptions
    output: OutputOptions

    @classmethod
    def of(cls, tables: str | Sequence[str], values: Mapping[str, Any]) -> Self:
        tables = (tables,) if isinstance(tables, str) else tuple(tables)
        values = within_cohorts(values, tables)
        parts: list[Any] = [build(kind, values) for kind in PARTS]
        return cls(tables, *parts)

    @property
    def inputs(self) -> list[str]:
        return [*self.tables, *paths_of(self.layout, self.screening, self.learning)]

    @property
    def settings(self) -> dict[str, Any]:
        """Every option that can change a result."""
        parts = (self.layout, self.screening, self.learning, self.output)
        values = {name: value for part in parts for name, value in part.as_dict().items()}
        return {name: value for name, value in values.items() if name not in RUNNING}
