"""From a table to a study, as the table gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.notes import Note
from polars_tsp.data.cast import Cast
from polars_tsp.data.frames import Frame, cells_of, collect
from polars_tsp.data.ids import IDENTIFIER, ROW_NUMBER, is_identifier, names_a_person
from polars_tsp.data.measurements import Measurements
from polars_tsp.data.options import DesignedRoles
from polars_tsp.stats.design import Design
from polars_tsp.study.design_columns import design_roles, read_design
from polars_tsp.study.feature_filter import drop_metadata_columns
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.events import task_for


@dataclass(frozen=True)
class Study:
    """The rows that can be used."""

    samples: pl.DataFrame
    """Their identifiers, patients, target and design columns."""
    ids: list[str]
    measurements: Measurements
    target: Outcome
    design: Design
    notes: tuple[Note, ...]
    seed: int = 0
    """The one given or else a fresh one, which later steps go on with."""

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self,
            samples=self.samples[rows],
            measurements=self.measurements.take(rows),
            target=self.target.take(rows),
            design=self.design.take(rows),
        )


def read_study(frame: Frame, roles: DesignedRoles, *, ids: Sequence[str] = ()) -> Study:
    """The study as the table gives it. `ids` are identifiers, whatever they look like."""
    table = collect(frame, roles.layer, packed=True)
    designed, roles = list(design_roles(table, roles)), replace(roles, task=task_for(table, roles))
    cast = Cast.of(table, roles, reserved=[*ids, *designed])
    table, (target, design, rows, notes) = cast.table, read_design(cast.table, cast.target, roles)
    measurements, changes = Measurements.of(table, cast.features, rows), list[Note]()
    if not cast.features.named:
        measurements, changes = drop_metadata_columns(measurements, table, target)
    others = set(table.columns).difference(measurements.names, [target.name], designed)
    described = [name for name in table.columns if name in others]
    ids = list(ids or (name for name in described if _is_id(table, name, measurements)))
    people = [name for name in described if _holds_people(table, name)]
    kept = dict.fromkeys([*ids, *people, target.name, *designed])
    samples = table[list(kept)].filter(pl.Series(rows))
    return Study(samples, ids, measurements, target, design, (*notes, *changes))


def _is_id(table: pl.DataFrame, name: str, measurements: Measurements) -> bool:
    if table[name].dtype == pl.String:
        return is_identifier(cells_of(table, name))
    numbered = measurements.left_out.get(name) in (ROW_NUMBER, IDENTIFIER)
    return numbered and cells_of(table, name).drop_nulls().is_unique().all()


def _holds_people(table: pl.DataFrame, name: str) -> bool:
    dtype = table[name].dtype
    return names_a_person(name) and not (dtype.is_nested() or dtype == pl.Object)
