"""Amounts cut into bins, which are named by their ranges."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Reals


def name_bins(values: Reals, bins: NDArray[np.integer]) -> tuple[NDArray[np.int16], list[str]]:
    """The bins numbered without gaps, and named by the range of their values."""
    used, labels = np.unique(bins, return_inverse=True)
    return labels.astype(np.int16), _name_ranges([values[bins == code] for code in used])


def quantile_bins(values: Reals, bins: int) -> tuple[NDArray[np.int16], list[str]]:
    """A value on an edge joins the lower bin, unless that would leave a single one."""
    edges = np.quantile(values, np.arange(1, bins) / bins)
    codes = np.searchsorted(edges, values, side="right" if edges[0] == values.max() else "left")
    return name_bins(values, codes)


def _name_ranges(groups: list[Reals]) -> list[str]:
    """Such as '1.2 to 3.45', with the fewest digits that keep the ends apart."""
    ends = [sorted({group.min(), group.max()}) for group in groups]
    every_end = [end for pair in ends for end in pair]

    def show(end: float, digits: int) -> str:
        return f"{float(f'{end:.{digits}g}'):.{max(digits, 12)}g}"

    digits = next(d for d in range(3, 18) if len({show(e, d) for e in every_end}) == len(every_end))
    return [" to ".join(show(end, digits) for end in pair) for pair in ends]
