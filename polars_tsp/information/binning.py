"""praznik's equal-width bins."""

import numpy as np

from polars_tsp.stats.arrays import Codes, Reals


def praznik_bins(values: Reals) -> Codes:
    """The bin, from 0, of each of some finite values; −1 for NaN. Bins can be empty.

    >>> praznik_bins(np.array([0.5, 1.0, 4.0, 5.5, 8.0, 9.5])).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    from polars_tsp._kernels.information.binning import fill_codes

    codes = np.empty((1, len(values)), np.int8)
    fill_codes(read_only(values[None]), np.zeros(1, np.bool_), codes)
    return codes.ravel().astype(np.int32)


def read_only(values: Reals) -> Reals:
    """As polars hands them out. numba would compile again for any other kind of array."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
