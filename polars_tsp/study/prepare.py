"""From a frame to a study whose pairs can be searched."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._rng import resolve_seed
from polars_tsp.study.cast import Cast
from polars_tsp.study.classes import classes_of
from polars_tsp.study.depth import refuse_unequal_depth, thin
from polars_tsp.study.design import Design
from polars_tsp.study.design_columns import design_roles, read_design
from polars_tsp.study.frames import Frame, cells_of, collect
from polars_tsp.study.ids import ROW_NUMBER, is_identifier
from polars_tsp.study.measurements import Measurements
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import DesignedRoles, StudyOptions
from polars_tsp.study.shuffles import require_testable
from polars_tsp.study.survival import task_for
from polars_tsp.study.target import Target


@dataclass(frozen=True)
class Study:
    """The rows that can be used."""

    samples: pl.DataFrame
    """Their identifiers, target and design columns."""
    ids: list[str]
    measurements: Measurements
    target: Target
    design: Design
    notes: list[str]
    changes: list[str] = field(default_factory=list)
    """What a default did to keep a finding true."""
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
    measurements = Measurements.of(table, cast.features, rows)
    ids = list(ids or _identifiers(table, measurements, [target.name, *designed]))
    samples = table[list(dict.fromkeys([*ids, target.name, *designed]))].filter(pl.Series(rows))
    return Study(samples, ids, measurements, target, design, notes)


def prepare(
    frame: Frame,
    options: StudyOptions,
    *,
    ids: Sequence[str] = (),
    permuted: bool = True,
    constants: bool = False,
) -> Study:
    """`read_study`, with the defaults that keep a finding true. `constants` are features too."""
    study = read_study(frame, options, ids=ids)
    if permuted and not study.design.is_plain:
        require_testable(NullModel.of(study.target, study.design), study.design, permuted=True)
    measurements, notes, seed = study.measurements, study.notes, resolve_seed(options.seed)
    if options.depth == "thin":
        thinned, note = thin(measurements.values, measurements.names, seed)
        measurements, notes = replace(measurements, values=thinned), [*notes, note]
    measurements = measurements if constants else measurements.without_flat_columns()
    if options.depth == "check":
        labels, names = classes_of(study.target)
        refuse_unequal_depth(measurements.values, labels, names, study.design.strata)
    return replace(study, measurements=measurements, notes=notes, seed=seed)


def _identifiers(table: pl.DataFrame, measurements: Measurements, roles: list[str]) -> list[str]:
    others = set(table.columns).difference(measurements.names, roles)
    return [
        name
        for name in table.columns
        if name in others
        and (
            measurements.left_out.get(name) == ROW_NUMBER
            or (table[name].dtype == pl.String and is_identifier(cells_of(table, name)))
        )
    ]
