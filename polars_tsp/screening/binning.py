"""An amount cut into bins, for a search that asks for them."""

from functools import partial

from polars_tsp.information.binning import praznik_bins
from polars_tsp.screening.options import Binning
from polars_tsp.stats.bins import name_bins, quantile_bins
from polars_tsp.study.outcomes import Outcome


def searched_outcome(outcome: Outcome, binning: Binning) -> Outcome:
    """The target, or its bins as classes."""
    if (bins := binning.bins) == "praznik":
        return outcome.binned(lambda values: name_bins(values, praznik_bins(values)))
    return outcome if bins is None else outcome.binned(partial(quantile_bins, bins=int(bins)))
