"""From a frame to a study whose pairs can be searched."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from polars_tsp._core.notes import Note
from polars_tsp.data.frames import Frame
from polars_tsp.data.ids import names_a_person
from polars_tsp.stats.r_random import resolve_seed
from polars_tsp.study.depth.correction import even_depth
from polars_tsp.study.depth.downsampling import thin_to_least
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.permutations import note_split_groups, require_testable
from polars_tsp.study.reading import Study, read_study
from polars_tsp.study.repeats import group_repeats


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
        study = replace(study, notes=(*study.notes, *split))
    if permuted and not given.is_plain:
        require_testable(NullModel.of(target, given), given, permuted=True)
    depth: list[Note] = []
    if options.depth == "thin":
        measurements, depth = thin_to_least(measurements, seed)
    elif options.depth != "keep":
        measurements, design, depth = even_depth(measurements, target, design, options.depth)
    measurements = measurements if constants else measurements.without_flat_columns()
    notes = (*study.notes, *repeats, *depth)
    return replace(study, measurements=measurements, design=design, notes=notes, seed=seed)


def _people(study: Study) -> list[pl.Series]:
    """The columns named like a patient, unless the options have settled what they are."""
    terms = study.design.terms
    if terms.groups is not None:
        return []
    settled = {study.target.name, *terms.strata, *terms.covariates}
    return [c for c in study.samples if names_a_person(c.name) and c.name not in settled]
