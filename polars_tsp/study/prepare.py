"""From a frame to a study whose pairs can be searched."""

from dataclasses import replace

from polars_tsp._core.blas import serial_blas
from polars_tsp.data.dataset import Source
from polars_tsp.stats.r_random import resolve_seed
from polars_tsp.study.feature_filter import drop_constant_columns
from polars_tsp.study.label_free import filter_features
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.permutations import note_split_groups, require_testable
from polars_tsp.study.precision.levelling import level_precision
from polars_tsp.study.reading import Study, read_study
from polars_tsp.study.repeats import group_repeats, without_few_copies, without_matched_copies
from polars_tsp.study.replicates import join_replicates


@serial_blas
def prepare(
    source: Source, options: StudyOptions, *, permuted: bool = True, constants: bool = False
) -> Study:
    """`read_study`, with the defaults that keep a finding true. `constants` are features too."""
    # A p-value must hold beside every covariate, so a test cannot use a cohort that lacks one.
    study = read_study(source, options, keep_lacking=not permuted)
    study = replace(study, seed=resolve_seed(options.seed))
    study = without_matched_copies(study) if permuted else study
    outcome, given = study.outcome, study.design
    # Before any thinning, after which no two samples are identical.
    design, repeats = group_repeats(study.dataset, given, outcome)
    if permuted and not design.is_plain:
        repeats = [*note_split_groups(NullModel.of(outcome, design), design), *repeats]
    if permuted and not given.is_plain:
        require_testable(NullModel.of(outcome, given), given, permuted=True)
    study = replace(study, design=design, notes=(*study.notes, *repeats))
    study = join_replicates(without_few_copies(study)) if permuted else study
    study = level_precision(study, options.depth, permuted=permuted)
    data = study.dataset if constants else drop_constant_columns(study.dataset)
    data, filtered = filter_features(data, study.design, options)
    return replace(study, dataset=data, notes=(*study.notes, *filtered))
