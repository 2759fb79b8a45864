"""The ranks that the genes of a panel have among themselves."""

import numpy as np

from polars_tsp.stats.arrays import Reals


def centred_ranks(ranks: Reals, centres: Reals) -> Reals:
    """A missing gene counts as average, and the others make up for it."""
    present = np.count_nonzero(~np.isnan(ranks), axis=1, keepdims=True)
    return np.asarray(np.nan_to_num(ranks - centres) * (ranks.shape[1] / np.maximum(present, 1)))


def mean_ranks(ranks: Reals, weights: Reals) -> Reals:
    """Each column of `weights` gives a row of means, which are ½ where there is no rank."""
    parts = np.nan_to_num(ranks - 0.5), ~np.isnan(ranks)
    sums, totals = (np.einsum("nc,ng->cg", weights, part) for part in parts)
    return np.asarray(0.5 + sums / np.where(totals, totals, 1))
