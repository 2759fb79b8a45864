"""Low values that were imputed, under a limit of detection that follows the target.

However they were filled in, the samples with the higher limit have few values just under it, and
make up for that further down. Above it, all samples are alike.
"""

import numpy as np

from polars_tsp._core.notes import Note
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals, Strata
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.precision.comparison import DIFFERS, by_level, level_means
from polars_tsp.study.subsample import some_columns

_CELLS_A_BIN, _FEWEST_BINS, _MOST_BINS = 25, 5, 40
_LEAST_PILE, _LEAST_RUN = 0.04, 3
_HIGHEST = 0.8
_DESERTED, _DESERTED_IN_A_BIN = 0.5, 0.7  # The limit varies within a bin of amounts.
_CLEAR = 1e-4
_LEFT_OVER = 0.25
_FURTHER = 0.15
"""As a share of all values."""
_LEAST_GAP = 0.02
_MANY_FEATURES, _NARROWEST = 10, 20
_LEAST_FEATURES = 2.5  # One or two that are on or off must not floor all others.


def floor_at_shared_limit(
    measurements: FeatureMatrix, test: AssociationTest
) -> tuple[FeatureMatrix, list[Note]]:
    """For runs of samples that each have one number for all their low values."""
    values = some_columns(measurements)
    least, piles, above = _piles(values)
    floors, which, sizes = np.unique(least, return_inverse=True, return_counts=True)
    # A prior count gives each sample a floor of its own, which is a sign of depth.
    if values.shape[1] < _NARROWEST or not 1 < len(floors) <= max(3, len(least) / 10):
        return measurements, []
    limits = []
    for run in np.flatnonzero(sizes >= _LEAST_RUN):
        rows = which == run
        limit = above[rows].min()
        if piles[rows].mean() > max(_LEAST_PILE, 2 * np.mean(values[rows] == limit)):
            limits.append((limit, floors[run]))
    if not limits or not by_level(test).is_associated(least, 5 * DIFFERS):
        return measurements, []
    limit, floor = max(limits)
    if floor == floors[0] or np.mean(values <= limit) > _HIGHEST:
        return measurements, []
    return _floored(measurements, limit, float(np.mean(values <= limit)), test)


def floor_at_limit(
    measurements: FeatureMatrix, test: AssociationTest
) -> tuple[FeatureMatrix, list[Note]]:
    """For limits that show only in how the values are spread. Features may each have their own."""
    test, values = by_level(test), some_columns(measurements)
    if values.shape[1] < _NARROWEST:
        return measurements, []
    for find in (_limit_of_piles, _limit_of_gaps):
        if (limit := find(values, test)) is not None:
            return _floored(measurements, limit, float(np.mean(values <= limit)), test)
    if (place := _limit_of_gaps(fractional_ranks(values.T).T, test)) is None:
        return measurements, []
    blocks = measurements.column_blocks(np.arange(measurements.shape[1]))
    limits = np.concatenate([_quantiles(block, place) for _, block in blocks])
    return _floored(measurements, limits, place, test)


def _floored(
    measurements: FeatureMatrix, limit: float | Reals, share: float, test: AssociationTest
) -> tuple[FeatureMatrix, list[Note]]:
    where = "each feature's own limit" if np.ndim(limit) else f"{limit:.4g}"
    fact = (
        f"The limit of detection seems to differ with {test.outcome.name!r}, and values under it "
        f"to have been imputed. In all samples, the lowest {share:.0%} of the values were raised "
        f"to {where}."
    )
    floored = measurements.mapped(lambda _, block: np.maximum(block, limit))
    return floored, [Note("precision.detection_limit", "change", fact)]


def _piles(values: Reals) -> tuple[Reals, Reals, Reals]:
    """Each sample's least value, the share of its cells that tie at it, and its next value."""
    least = np.fmin.reduce(values, axis=1, keepdims=True)
    above = np.min(values, axis=1, where=values > least, initial=np.inf)
    lowest = values == least
    return least[:, 0], _share(lowest, values) * (lowest.sum(axis=1) > 1), above


def _quantiles(values: Reals, place: float) -> Reals:
    at = (place * (~np.isnan(values)).sum(axis=0)).astype(np.intp)
    return np.asarray(np.take_along_axis(np.sort(values, axis=0), at[None], axis=0)[0])


def _limit_of_piles(values: Reals, test: AssociationTest) -> float | None:
    """Where one number stands for all low values, a sample's limit is its next value."""
    _, piles, limits = _piles(values)
    piled = (piles >= _LEAST_PILE) & np.isfinite(limits)
    if not piled.any() or not test.is_associated(piles, DIFFERS):
        return None
    worst = piled & (test.levels == test.means(piles).argmax())
    if not worst.any() or not test.is_associated(limits, DIFFERS):
        return None
    # One odd sample must not set the limit of all.
    limit = float(np.quantile(limits[worst], 0.9, method="higher"))
    return limit if _evens_out(values, limit, np.ptp(test.means(piles)), test) else None


def _limit_of_gaps(values: Reals, test: AssociationTest) -> float | None:
    """Just above the highest range of values that some samples all but lack."""
    seen, levels = ~np.isnan(values), test.levels.astype(np.int32)
    cells = int(np.bincount(levels).min() * seen.mean(axis=0).sum())
    if (n_bins := min(cells // _CELLS_A_BIN, _MOST_BINS)) < _FEWEST_BINS:
        return None
    pooled = np.sort(values[seen])
    edges = np.unique(pooled[np.arange(1, n_bins) * len(pooled) // n_bins])
    # NaN sorts last, so it lies under no edge.
    under = np.array([np.searchsorted(row, edges, "right") for row in np.sort(values, axis=1)])
    under = under / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    shares = np.diff(under, axis=1, prepend=0)
    means, z = level_means(shares, levels), test.z_scores(shares)
    ratio = _DESERTED_IN_A_BIN if test.is_binned else _DESERTED
    sparse = means.min(axis=0) < ratio * means.max(axis=0)
    deserted = np.flatnonzero(sparse & (z >= test.z_at(_CLEAR)))
    if np.ptp(means, axis=0)[deserted].sum() * values.shape[1] < _LEAST_FEATURES:
        return None
    low, high = np.append(-np.inf, edges)[deserted[-1] : deserted[-1] + 2]
    if not _many_lack((values > low) & (values <= high), levels, means[:, deserted[-1]]):
        return None
    # The limit lies within the next bin, or further up if detection sets in gradually.
    alike = np.flatnonzero((z < test.z_at(0.05)) & (np.arange(len(z)) > deserted[-1]))
    if not len(alike):
        return None
    gap = np.ptp(level_means(under, levels), axis=0)[: alike[0]].max()
    # A limit that varies within a level reaches a little beyond where the bins look alike.
    further = round(_FURTHER * n_bins) if test.is_binned else 0
    limits = edges[alike[0] : alike[0] + further + 1].tolist()
    return next((limit for limit in limits if _evens_out(values, limit, gap, test)), None)


def _many_lack(cells: Mask, levels: Strata, shares: Reals) -> bool:
    """Whether many features lack these `cells`, rather than a few that truly differ."""
    rates = level_means(cells.astype(np.float64), levels)
    lacking = np.maximum(rates[shares.argmax()] - rates[shares.argmin()], 0)
    return bool(lacking.sum() ** 2 >= _MANY_FEATURES * (lacking**2).sum())


def _evens_out(values: Reals, limit: float, gap: float, test: AssociationTest) -> bool:
    """Whether a `gap` between the shares of low values closes at the limit, as depth's does not."""
    if gap < _LEAST_GAP:
        return False
    under = _share(values <= limit, values)
    stays = np.ptp(test.means(under)) > _LEFT_OVER * gap and test.is_associated(under, DIFFERS)
    return bool(under.mean() <= _HIGHEST and not stays)


def _share(cells: Mask, values: Reals) -> Reals:
    return np.asarray(cells.sum(axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1))
