"""The effects of the listed pairs, in all samples and in each stratum."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.design import Design
from polars_tsp.stats.effects import Adjustment
from polars_tsp.stats.projection import Projection
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome


def adjustment_for(model: NullModel, design: Design) -> Adjustment:
    """If every row has an outcome of its own, groups are only strata, and rows weigh the same."""
    projection = model.projection
    if model.units.max() + 1 < len(model.units):
        return Adjustment(projection, design.groups)
    return Adjustment(
        Projection.of(projection.strata, np.ones(len(model.units)), design.covariates)
    )


def effects_of(
    outcome: Outcome, sides: Reals, marks: NDArray[np.intp], adjustment: Adjustment
) -> Reals:
    """Pairs × 3. With more than two classes, each pair's is of the class that it `marks`."""
    if len(contrasts := outcome.contrasts()) <= 1:
        return outcome.effects(sides, adjustment)
    found = np.empty((len(sides), 3))
    for mark in np.unique(marks):
        found[marks == mark] = contrasts[mark].effects(sides[marks == mark], adjustment)
    return found
