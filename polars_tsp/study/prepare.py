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
from polars_tsp.study.design import Design, read_strata
from polars_tsp.study.frames import Frame, cells_of
from polars_tsp.study.ids import ROW_NUMBER, is_identifier
from polars_tsp.study.measurements import Measurements
from polars_tsp.study.options import DesignedRoles, StudyOptions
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


def read_study(
    frame: Frame, roles: DesignedRoles, *, ids: Sequence[str] = (), permuted: bool = True
) -> Study:
    """The study as the table gives it.

    `ids` are identifiers, whatever they look like. A study that is not to be `permuted` may have
    strata of one class each.
    """
    designed = [] if roles.strata is None else [roles.strata]
    cast = Cast.of(frame, roles, reserved=[*ids, *designed])
    table, target, rows = cast.table, cast.target, cast.target.present
    design = Design(read_strata(table, roles.strata, target, rows, permuted=permuted))
    measurements = Measurements.of(table, cast.features, rows)
    ids = list(ids or _identifiers(table, measurements, [target.name, *designed]))
    samples = table[list(dict.fromkeys([*ids, target.name, *designed]))].filter(pl.Series(rows))
    notes = [] if rows.all() else [f"{np.sum(~rows):,} rows without {target.name!r} were left out."]
    return Study(samples, ids, measurements, target.take(np.flatnonzero(rows)), design, notes)


def prepare(
    frame: Frame, options: StudyOptions, *, ids: Sequence[str] = (), permuted: bool = True
) -> Study:
    """`read_study`, with the defaults that keep a finding true."""
    study = read_study(frame, options, ids=ids, permuted=permuted)
    measurements, notes, seed = study.measurements, study.notes, resolve_seed(options.seed)
    if options.depth == "thin":
        thinned, note = thin(measurements.values, measurements.names, seed)
        measurements, notes = replace(measurements, values=thinned), [*notes, note]
    measurements = measurements.without_flat_columns()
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
