"""Lets perfect splits of two classes tie under all labelings, so that margins can tell them apart.

With covariates, what a perfect split scores depends a little on the labeling. In a small study
every labeling has one, and that little would decide the test.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.max_t import SCORE_STEP, MaxT, in_steps
from polars_tsp.stats.projection import NOTHING_LEFT
from polars_tsp.study.null_model import NullModel

_FAR_FROM_PERFECT = 0.2


def align_perfect_splits(
    test: MaxT, model: NullModel, orders: NDArray[np.int32], best: complex
) -> MaxT:
    """A permutation's best pair is measured from its own perfect split, if it reaches that."""
    projection, scores = model.projection, test.null.real
    may_matter = len(projection.basis) and scores.max() > _FAR_FROM_PERFECT
    if not may_matter or (splits := model.outcome.perfect_splits(orders)) is None:
        return test
    splits = projection.apply(splits)
    along = (splits * model.residuals(orders)[:, 0] * projection.weights).sum(axis=1)
    perfect = in_steps(along**2 / np.maximum(projection.squares(splits), NOTHING_LEFT) / 2)
    real = best.real if abs(best.real - perfect[0]) <= SCORE_STEP else perfect[0]
    beyond = np.where(np.abs(scores - perfect[1:]) <= SCORE_STEP, 0, scores - perfect[1:])
    aligned = np.where(beyond >= 0, real + beyond, np.minimum(scores, real - SCORE_STEP))
    return MaxT(aligned + 1j * test.null.imag)
