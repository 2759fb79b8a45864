"""Makes all values of the target equally well measured.

Pairs vary less where samples are measured more precisely. Permuted labels then no longer resemble
the real ones, and noise can hold up.
"""

from dataclasses import replace

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.depth.correction import even_depth
from polars_tsp.study.depth.downsampling import thin_to_least
from polars_tsp.study.options import Depth
from polars_tsp.study.precision.detection_limit import floor_at_shared_limit
from polars_tsp.study.precision.group_sizes import level_group_sizes
from polars_tsp.study.precision.missing_cells import level_missing_cells
from polars_tsp.study.reading import Study


def level_precision(study: Study, depth: Depth, *, permuted: bool) -> Study:
    """With a note on each change. A study that is to be `permuted` can lose samples."""
    # A signature predicts one sample at a time, so the size of its group cannot help it.
    study = level_group_sizes(study) if permuted else study
    measurements, design, notes = study.measurements, study.design, list[Note]()
    test = AssociationTest.of(study.outcome, design)
    if depth in ("auto", "check"):
        measurements, notes = floor_at_shared_limit(measurements, test)
    measurements, masked = level_missing_cells(measurements, test)
    evened: list[Note] = []
    if depth == "thin":
        measurements, evened = thin_to_least(measurements, study.seed)
    elif depth != "keep":
        measurements, design, evened = even_depth(measurements, test, depth)
    if depth == "check" and (notes or evened):
        raise InputError(
            f"The limit of detection seems to differ with {study.outcome.name!r}, which alone "
            f"makes pairs significant. Pass {ref('depth', 'auto')} to correct for it, or "
            f"{ref('depth', 'keep')} if this is the biology."
        )
    data = replace(study.dataset, X=measurements)
    return replace(
        study, dataset=data, design=design, notes=(*study.notes, *notes, *masked, *evened)
    )
