"""Which way given pairs lean, once strata and covariates have had their say."""

import numpy as np

from polars_tsp.stats.arrays import Reals
from polars_tsp.study.null_model import NullModel

_NOTHING_LEFT = 1e-7


def leanings(model: NullModel, signs: Reals) -> Reals:
    """How each of rows × pairs correlates with the second of two classes, an amount or a risk."""
    projection, real = model.projection, np.arange(len(signs), dtype=np.int32)
    residuals = model.residuals(real[None])[0, 0] * projection.weights
    left = projection.apply(np.ascontiguousarray(signs.T))
    squares = projection.squares(left)
    along = (
        np.einsum("mn,n->m", left, residuals)
        / np.where(squares > _NOTHING_LEFT, squares, np.inf) ** 0.5
    )
    return np.asarray(-along if model.target.task == "classification" else along)
