"""What each feature X tells about a target Y, beside or given a context Z.

Each measure is taken over the rows in which X, Y and Z all have a value, and is then multiplied
by those rows' share of all rows.
"""

from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from polars_tsp._fixed_point import entropy_weights, unit_for
from polars_tsp._parallel import Runner
from polars_tsp.information.blocks import Categories, CategoryBlock, Cells, Codes


class Measure(Enum):
    JOINT = auto()
    """I(X,Z;Y)"""
    CONDITIONAL = auto()
    """I(X;Y|Z)"""
    NORMALISED = auto()
    """I(X,Z;Y) / H(X,Z,Y)"""
    GINI = auto()
    """The Gini gain of Y from X and Z."""


def measure(
    kind: Measure, features: Categories, target: Codes, context: Codes | None, runner: Runner
) -> NDArray[np.float64]:
    """The measure for each feature. Without a context, JOINT and CONDITIONAL are both I(X;Y)."""
    n_rows = len(target)
    if kind is Measure.GINI:
        weights, unit = np.arange(n_rows + 1) ** 2, unit_for(n_rows)
    else:
        weights, unit = entropy_weights(n_rows)
    gini_unit = unit if kind is Measure.GINI else 0
    context = np.zeros_like(target) if context is None else context
    cells = Cells(context, target)
    before = cells if kind is Measure.CONDITIONAL else Cells(np.minimum(context, 0), target)

    def measure_block(block: CategoryBlock) -> NDArray[np.float64]:
        used, fine, left = block.tally(cells, weights, gini_unit)
        _, _, left_before = block.blank.tally(before, weights, gini_unit)
        gain = np.maximum(left_before - left, 0) / n_rows
        if kind is Measure.NORMALISED:
            return np.asarray(gain * used / np.maximum(weights[used] - fine, 1))
        return np.asarray(gain / unit)

    values = np.empty(len(features))
    results = runner.stream(measure_block, features.blocks, "Scoring features")
    for result, positions in zip(results, features.positions, strict=True):
        values[positions] = result
    return values
