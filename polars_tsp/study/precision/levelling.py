"""Makes all values of the target equally well measured.

Pairs vary less where samples are measured more precisely. Permuted labels then no longer resemble
the real ones, and noise can hold up.
"""

from dataclasses import replace

from polars_tsp._core.notes import Note
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.depth.correction import even_depth
from polars_tsp.study.depth.downsampling import thin_to_least
from polars_tsp.study.options import Depth
from polars_tsp.study.precision.group_sizes import level_group_sizes
from polars_tsp.study.precision.missing_cells import level_missing_cells
from polars_tsp.study.reading import Study


def level_precision(study: Study, depth: Depth, *, permuted: bool) -> Study:
    """With a note on each change. A study that is to be `permuted` can lose samples."""
    # A signature predicts one sample at a time, so the size of its group cannot help it.
    study = level_group_sizes(study) if permuted else study
    test, design, notes = (
        AssociationTest.of(study.outcome, study.design),
        study.design,
        list[Note](),
    )
    measurements, masked = level_missing_cells(study.measurements, test)
    if depth == "thin":
        measurements, notes = thin_to_least(measurements, study.seed)
    elif depth != "keep":
        measurements, design, notes = even_depth(measurements, test, depth)
    data = replace(study.dataset, X=measurements)
    return replace(study, dataset=data, design=design, notes=(*study.notes, *masked, *notes))
