"""An amount cut into bins, for a search that asks for them."""

import numpy as np

from polars_tsp.information.binning import praznik_bins
from polars_tsp.screening.options import Binning
from polars_tsp.stats.bins import name_bins, quantile_bins
from polars_tsp.study.outcomes import Classes, Continuous, Outcome


def searched_target(target: Outcome, binning: Binning) -> Outcome:
    """The target, or its bins as classes."""
    if binning.bins is None or not isinstance(target, Continuous):
        return target
    codes, names = (
        name_bins(target.values, praznik_bins(target.values))
        if binning.bins == "praznik"
        else quantile_bins(target.values, binning.bins)
    )
    return Classes(target.name, codes.astype(np.int32), tuple(names))
