"""Signs that a table was scaled gene by gene, which leaves no order within a sample."""

from collections.abc import Callable

import numpy as np

from polars_tsp.data.dataset import Dataset
from polars_tsp.stats.arrays import Reals

_KEPT = 0.5
_FEW_GENES = 3
_ALIKE, _NEAR_STANDARD = 0.01, 0.35


def sign_of_scaling(values: Reals, agreement: float | None, data: Dataset) -> str | None:
    """`agreement` with the genes' usual order is 1 where it is kept, and 0 where it is lost.

    A lost order alone is no sign: the ratios of two-colour arrays have little, yet predict.
    """
    varied = values[:, np.fmin.reduce(values) < np.fmax.reduce(values)]
    has_negatives, is_lost = bool((values < 0).any()), agreement is not None and agreement < _KEPT
    is_centred = np.abs(np.nanmean(varied, axis=0)) < _ALIKE * np.nanstd(varied, axis=0)
    if len(values) > 2 and len(is_centred) > 1 and is_centred.all():
        return "its genes have one mean"
    if len(values) > 2 and varied.shape[1] > _FEW_GENES:
        deviations = np.nanstd(varied, axis=0)

        def is_shared(figure: Callable[..., Reals]) -> bool:
            """By most genes: scaling often clips the values of a few."""
            gaps = np.abs((figures := figure(varied, axis=0)) - np.median(figures))
            return bool(np.quantile(gaps, 0.75) < _ALIKE * np.median(deviations))

        if is_shared(np.nanmean):
            return "its genes have one mean"
        if is_lost and has_negatives and is_shared(np.nanmedian):
            return "its genes have one median"
        if is_lost and is_shared(np.nanmin) and is_shared(np.nanmax):
            return "its genes have one range"
        if np.ptp(deviations) < _ALIKE / 10 and abs(deviations[0] - 1) < _NEAR_STANDARD:
            return "its genes have one standard deviation"
    if not has_negatives or data.units == "expression":
        return None
    if data.has_raw and not data.use_raw and (is_lost or agreement is None):
        return "it has negative values, and the genes do not show their usual order"
    is_standard = max(abs(np.nanmean(values)), abs(np.nanstd(values) - 1)) < _NEAR_STANDARD
    if is_standard and agreement is not None and abs(agreement) < _KEPT:
        return "its values look like z-scores, and the genes have lost their usual order"
    return None
