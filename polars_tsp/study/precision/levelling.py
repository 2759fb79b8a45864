"""Makes all values of the target equally well measured.

Pairs vary less where samples are measured more precisely. Permuted labels then no longer resemble
the real ones, and noise can hold up.
"""

from dataclasses import replace

from polars_tsp._core.notes import Note
from polars_tsp.study.depth.correction import even_depth
from polars_tsp.study.depth.downsampling import thin_to_least
from polars_tsp.study.options import Depth
from polars_tsp.study.reading import Study


def level_precision(study: Study, depth: Depth, *, permuted: bool) -> Study:
    """With a note on each change. A study that is to be `permuted` can lose samples."""
    measurements, design, notes = study.measurements, study.design, list[Note]()
    if depth == "thin":
        measurements, notes = thin_to_least(measurements, study.seed)
    elif depth != "keep":
        measurements, design, notes = even_depth(measurements, study.outcome, design, depth)
    data = replace(study.dataset, X=measurements)
    return replace(study, dataset=data, design=design, notes=(*study.notes, *notes))
