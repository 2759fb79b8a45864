"""What a run is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from polars_tsp._core.options import declared
from polars_tsp._core.parallel import Running
from polars_tsp.io import Layout
from polars_tsp.pipeline.signature_run import SignatureOptions
from polars_tsp.pipeline.values import build, paths_of, within_cohorts
from polars_tsp.screening.options import ScreenOptions

PARTS = (Layout, ScreenOptions, SignatureOptions)
RUNNING = {each.name for each in declared(Running)}


@dataclass(frozen=True)
class Request:
    """The tables of a study, how to read them, and how to screen them."""

    tables: tuple[str, ...]
    layout: Layout
    screening: ScreenOptions
    learning: SignatureOptions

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
        values = self.layout.as_dict() | self.screening.as_dict() | self.learning.as_dict()
        return {name: value for name, value in values.items() if name not in RUNNING}
