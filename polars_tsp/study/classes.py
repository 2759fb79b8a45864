"""A target's classes, quantile bins of its values, or its events."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.study.target import Target


def classes_of(target: Target, bins: int = 3) -> tuple[NDArray[np.int16], list[str]]:
    """The class or bin of each row that has a target, with none empty, and their names."""
    if target.events is not None:
        used, labels = np.unique(target.events, return_inverse=True)
        return labels.astype(np.int16), ["event" if each else "censored" for each in used]
    values = target.values[target.present]
    if target.task == "regression":
        return name_bins(values, _quantile_bins(values, bins))
    used, labels = np.unique(values, return_inverse=True)
    return labels.astype(np.int16), [target.classes[code] for code in used]


def name_bins(
    values: NDArray[np.float64], bins: NDArray[np.integer]
) -> tuple[NDArray[np.int16], list[str]]:
    """The bins numbered without gaps, and named by the range of their values."""
    used, labels = np.unique(bins, return_inverse=True)
    return labels.astype(np.int16), _name_ranges([values[bins == code] for code in used])


def _quantile_bins(values: NDArray[np.float64], bins: int) -> NDArray[np.intp]:
    """A value on an edge joins the lower bin, unless that would leave a single one."""
    edges = np.quantile(values, np.arange(1, bins) / bins)
    return np.searchsorted(edges, values, side="right" if edges[0] == values.max() else "left")


def _name_ranges(groups: list[NDArray[np.float64]]) -> list[str]:
    """Such as '1.2 to 3.45', with the fewest digits that keep the ends apart."""
    ends = [sorted({group.min(), group.max()}) for group in groups]
    every_end = [end for pair in ends for end in pair]

    def show(end: float, digits: int) -> str:
        return f"{float(f'{end:.{digits}g}'):.{max(digits, 12)}g}"

    digits = next(d for d in range(3, 18) if len({show(e, d) for e in every_end}) == len(every_end))
    return [" to ".join(show(end, digits) for end in pair) for pair in ends]
