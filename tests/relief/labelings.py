"""The scores of every labeling, from one call or from a call each."""

import numpy as np

from polars_tsp.relief import score
from polars_tsp.stats.permutations import draw_permutations
from polars_tsp.stats.r_random import RStream


def by_labeling(result):
    """Labelings × features, the real labeling first."""
    permuted = result.permutations["value"].to_numpy().reshape(len(result.observed), -1)
    return np.vstack([result.summary["observed"].to_numpy(), permuted.T])


def one_by_one(table, groups, nperm, seed, **options):
    orders = [np.arange(table.height), *draw_permutations(RStream(seed), groups, nperm)]
    relabelled = (table.with_columns(table["y"].gather(order)) for order in orders)
    return np.array([score(each, "y", **options)["score"].to_numpy() for each in relabelled])
