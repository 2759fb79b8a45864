"""An amount cut into bins, for a search that asks for them."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from polars_tsp.information.binning import praznik_bins
from polars_tsp.screening.options import Binning
from polars_tsp.study.classes import classes_of, name_bins
from polars_tsp.study.target import Target

if TYPE_CHECKING:
    pass


def searched_target(target: Target, binning: Binning) -> Target:
    """The target, or its bins as classes."""
    if target.task != "regression" or binning.bins is None:
        return target
    codes, names = (
        name_bins(target.values, praznik_bins(target.values))
        if binning.bins == "praznik"
        else classes_of(target, binning.bins)
    )
    return replace(target, task="classification", values=codes.astype(np.int32), classes=(*names,))
