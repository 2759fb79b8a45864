"""From a frame to a study whose pairs can be searched."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._rng import resolve_seed
from polars_tsp.study.cast import Cast
from polars_tsp.study.depth import even_depth
from polars_tsp.study.design import Design
from polars_tsp.study.design_columns import design_roles, read_design
from polars_tsp.study.frames import Frame, cells_of, collect
from polars_tsp.study.ids import IDENTIFIER, ROW_NUMBER, is_identifier, names_a_person
from polars_tsp.study.measurements import Measurements
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import DesignedRoles, StudyOptions
from polars_tsp.study.repeats import group_repeats
from polars_tsp.study.shuffles import note_split_groups, require_testable
from polars_tsp.study.strays import without_strays
from polars_tsp.study.survival import task_for
from polars_tsp.study.target import Target
from polars_tsp.study.thinning import thin_to_least


@dataclass(frozen=True)
class Study:
    """The rows that can be used."""

    samples: pl.DataFrame
    """Their identifiers, patients, target and design columns."""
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
    measurements, changes = Measurements.of(table, cast.features, rows), list[str]()
    if not cast.features.named:
        measurements, changes = without_strays(measurements, table, target)
    others = set(table.columns).difference(measurements.names, [target.name], designed)
    described = [name for name in table.columns if name in others]
    ids = list(ids or (name for name in described if _is_id(table, name, measurements)))
    people = [name for name in described if _holds_people(table, name)]
    kept = dict.fromkeys([*ids, *people, target.name, *designed])
    samples = table[list(kept)].filter(pl.Series(rows))
    return Study(samples, ids, measurements, target, design, notes, changes)


def prepare(
    frame: Frame,
    options: StudyOptions,
    *,
    ids: Sequence[str] = (),
    permuted: bool = True,
    constants: bool = False,
) -> Study:
    """`read_study`, with the defaults that keep a finding true. `constants` are features too."""
    study, seed = read_study(frame, options, ids=ids), resolve_seed(options.seed)
    measurements, target, design = study.measurements, study.target, study.design
    given = design
    # Before any thinning, after which no two samples are identical.
    design, repeats = group_repeats(measurements, _people(study), design)
    if permuted and not design.is_plain:
        split = note_split_groups(NullModel.of(target, design), design)
        study = replace(study, notes=[*study.notes, *split])
    if permuted and not given.is_plain:
        require_testable(NullModel.of(target, given), given, permuted=True)
    depth: list[str] = []
    if options.depth == "thin":
        measurements, depth = thin_to_least(measurements, seed)
    elif options.depth != "keep":
        measurements, design, depth = even_depth(measurements, target, design, options.depth)
    measurements = measurements if constants else measurements.without_flat_columns()
    changes = [*study.changes, *repeats, *depth]
    return replace(study, measurements=measurements, design=design, changes=changes, seed=seed)


def _is_id(table: pl.DataFrame, name: str, measurements: Measurements) -> bool:
    if table[name].dtype == pl.String:
        return is_identifier(cells_of(table, name))
    numbered = measurements.left_out.get(name) in (ROW_NUMBER, IDENTIFIER)
    return numbered and cells_of(table, name).drop_nulls().is_unique().all()


def _holds_people(table: pl.DataFrame, name: str) -> bool:
    dtype = table[name].dtype
    return names_a_person(name) and not (dtype.is_nested() or dtype == pl.Object)


def _people(study: Study) -> list[pl.Series]:
    """The columns named like a patient, unless the options have settled what they are."""
    terms = study.design.terms
    if terms.groups is not None:
        return []
    settled = {study.target.name, *terms.strata, *terms.covariates}
    return [c for c in study.samples if names_a_person(c.name) and c.name not in settled]
