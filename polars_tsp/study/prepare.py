"""From a frame to a study whose pairs can be searched."""

from dataclasses import replace

from polars_tsp._core.notes import Note
from polars_tsp.data.dataset import Source
from polars_tsp.stats.r_random import resolve_seed
from polars_tsp.study.depth.correction import even_depth
from polars_tsp.study.depth.downsampling import thin_to_least
from polars_tsp.study.feature_filter import drop_constant_columns
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.permutations import note_split_groups, require_testable
from polars_tsp.study.reading import Study, read_study
from polars_tsp.study.repeats import group_repeats


def prepare(
    source: Source, options: StudyOptions, *, permuted: bool = True, constants: bool = False
) -> Study:
    """`read_study`, with the defaults that keep a finding true. `constants` are features too."""
    study, seed = read_study(source, options), resolve_seed(options.seed)
    measurements, outcome, given = study.measurements, study.outcome, study.design
    # Before any thinning, after which no two samples are identical.
    design, repeats = group_repeats(study.dataset, given)
    if permuted and not design.is_plain:
        split = note_split_groups(NullModel.of(outcome, design), design)
        study = replace(study, notes=(*study.notes, *split))
    if permuted and not given.is_plain:
        require_testable(NullModel.of(outcome, given), given, permuted=True)
    depth: list[Note] = []
    if options.depth == "thin":
        measurements, depth = thin_to_least(measurements, seed)
    elif options.depth != "keep":
        measurements, design, depth = even_depth(measurements, outcome, design, options.depth)
    data = replace(study.dataset, X=measurements)
    data = data if constants else drop_constant_columns(data)
    return Study(data, outcome, design, (*study.notes, *repeats, *depth), seed)
