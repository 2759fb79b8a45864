"""The ranks that the genes of a panel have among themselves."""

import numpy as np
import polars as pl

from polars_tsp.stats.arrays import Reals


def panel_ranks(values: Reals) -> Reals:
    """(rank − ½) / m among each row's m values, with equal values at their mean rank."""
    cells = {"row": np.repeat(np.arange(len(values)), values.shape[1]), "value": values.ravel()}
    value = pl.col("value").fill_nan(None)
    ranks = pl.DataFrame(cells).select(((value.rank() - 0.5) / value.count()).over("row"))
    return np.array(ranks.to_series(), dtype=np.float64).reshape(values.shape)


def centred_ranks(ranks: Reals, centres: Reals) -> Reals:
    """A missing gene counts as average, and the others make up for it."""
    present = np.count_nonzero(~np.isnan(ranks), axis=1, keepdims=True)
    return np.asarray(np.nan_to_num(ranks - centres) * (ranks.shape[1] / np.maximum(present, 1)))


def mean_ranks(ranks: Reals, weights: Reals) -> Reals:
    """Each column of `weights` gives a row of means, which are ½ where there is no rank."""
    parts = np.nan_to_num(ranks - 0.5), ~np.isnan(ranks)
    sums, totals = (np.einsum("nc,ng->cg", weights, part) for part in parts)
    return np.asarray(0.5 + sums / np.where(totals, totals, 1))
