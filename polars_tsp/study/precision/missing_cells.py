"""Cells that are missing more often for some values of the target."""

import zlib

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.notes import Note
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals, codes_of
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.precision.comparison import (
    DIFFERS,
    by_level,
    extremes,
    level_means,
    pooled_strata,
)
from polars_tsp.study.subsample import by_name

_LEAST_GAP, _LEAST_SHARE = 0.02, 0.05
_LEAST_LEVEL = 3
_CELLS_A_BIN, _MOST_BINS = 50, 100


def level_missing_cells(
    measurements: FeatureMatrix, test: AssociationTest
) -> tuple[FeatureMatrix, list[Note]]:
    """With cells masked where the table is more complete, until it is as complete everywhere."""
    if not any(np.isnan(block).any() for block in measurements.blocks()):
        return measurements, []
    test, columns = by_level(test), by_name(measurements)
    missing = np.concatenate([np.isnan(block) for block in measurements.blocks()])[:, columns]
    if not (uneven := _uneven_columns(missing, test)).any():
        return measurements, []
    # The values seed the draws, so neither a seed nor the order of rows or columns matters.
    values = measurements.columns(columns)
    keys = np.array([zlib.crc32(np.nan_to_num(row).tobytes()) for row in values])
    order, random = np.argsort(keys, kind="stable"), np.random.default_rng(keys.sum())
    strata = pooled_strata(test.projection.strata[order])
    parts = [_compared(order[strata == each], test) for each in range(strata.max() + 1)]
    parts, masked = [rows for rows in parts if len(rows)], missing.copy()
    if _follows(missing, test) and (heights := _heights(values, test)) is not None:
        for rows in parts:
            masked[rows] |= _mask_low(heights[rows], codes_of(test.levels[rows]), random)
        uneven = _uneven_columns(masked, test)
    for rows in parts:
        masked[rows] |= _mask_by_patterns(
            masked[rows] & uneven, codes_of(test.levels[rows]), random
        )
    fact = (
        f"Missing values differ with {test.outcome.name!r}: "
        f"{extremes(test, missing.mean(axis=1), '{} of the cells are missing', '.1%')}. To even "
        f"that out, {(masked & ~missing).sum():,} more cells of {missing.size:,} were masked."
    )
    masked = masked[:, np.argsort(columns)]
    levelled = measurements.mapped(lambda rows, block: np.where(masked[rows], np.nan, block))
    return levelled, [Note("precision.missing_cells", "change", fact)]


def _compared(rows: NDArray[np.intp], test: AssociationTest) -> NDArray[np.intp]:
    """One or two poor samples must not set the standard for all."""
    levels = test.levels[rows]
    return np.asarray(rows[np.bincount(levels)[levels] >= _LEAST_LEVEL])


def _follows(missing: Mask, test: AssociationTest) -> bool:
    shares = missing.mean(axis=1)
    return bool(np.ptp(test.means(shares)) >= _LEAST_GAP) and test.is_associated(shares, DIFFERS)


def _uneven_columns(missing: Mask, test: AssociationTest) -> Mask:
    """All with gaps, if some level misses more cells; or else the features that stand out."""
    gappy = missing.any(axis=0)
    if _follows(missing, test):
        return np.asarray(gappy)
    # A few missing cells reach any z by chance.
    gappy &= missing.sum(axis=0) >= max(2 * _LEAST_LEVEL, _LEAST_SHARE * len(missing))
    z = test.z_scores(missing[:, gappy].astype(np.float64))
    one_clear = (z >= test.z_at(DIFFERS / max(len(z), 1))).any()
    many = np.count_nonzero(z >= test.z_at(DIFFERS)) > 3 + 5 * DIFFERS * len(z)
    gappy[gappy] = (one_clear or many) & (z >= test.z_at(5 * DIFFERS))
    return np.asarray(gappy)


def _heights(values: Reals, test: AssociationTest) -> Reals | None:
    """Each value's place among all or within its feature, if it is the low ones that are missing.

    What is left of a feature is then higher in the samples that miss more.
    """
    seen = ~np.isnan(values)
    within = fractional_ranks(values.T).T
    typical = np.nansum(within, axis=1) / np.maximum(seen.sum(axis=1), 1)
    lacking = -test.means(seen.mean(axis=1))
    if not test.is_associated(typical, DIFFERS) or np.cov(lacking, test.means(typical))[0, 1] <= 0:
        return None
    overall = fractional_ranks(values.reshape(1, -1)).reshape(values.shape)

    def contrast(heights: Reals) -> float:
        counts = level_means(_histograms(heights, 20), test.levels.astype(np.int32))
        return float((counts.var(axis=0) / np.maximum(counts.mean(axis=0), 1e-9)).sum())

    return max(overall, within, key=contrast)


def _histograms(heights: Reals, n_bins: int) -> Reals:
    """Rows × bins of counts, for heights from 0 to 1."""
    rows, columns = np.nonzero(~np.isnan(heights))
    cells = rows * n_bins + (heights[rows, columns] * n_bins).astype(np.intp)
    return np.bincount(cells, minlength=len(heights) * n_bins).reshape(-1, n_bins).astype(float)


def _mask_low(heights: Reals, levels: NDArray[np.int32], random: np.random.Generator) -> Mask:
    """At each height, the share of cells that the least complete level would have missed."""
    from scipy.optimize import isotonic_regression

    cells = np.bincount(levels).min() * heights.shape[1]
    n_bins = int(np.clip(cells // _CELLS_A_BIN, 5, _MOST_BINS))
    counts = level_means(_histograms(heights, n_bins), levels) + 1e-9
    least = counts[counts.sum(axis=1).argmin()]
    kept = np.array([isotonic_regression(least / own, weights=own).x for own in counts])
    bins = (np.nan_to_num(heights) * n_bins).astype(np.intp)
    return np.asarray(random.random(heights.shape) >= kept[levels[:, None], bins])


def _mask_by_patterns(
    missing: Mask, levels: NDArray[np.int32], random: np.random.Generator
) -> Mask:
    """What a sample of each feature's least complete level misses, in as many samples as it takes.

    Whole patterns are copied, because a pair needs both of its features in one sample.
    """
    rates = level_means(missing.astype(np.float64), levels)
    highest, worst = rates.max(axis=0), rates.argmax(axis=0)
    needed = (highest - rates) / np.maximum(highest * (1 - rates), 1e-9)
    members = [np.flatnonzero(levels == level) for level in range(len(rates))]
    masked = np.zeros_like(missing)
    for level, rows in enumerate(members):
        donors = np.column_stack([np.resize(random.permutation(m), len(rows)) for m in members])
        turns = (random.permutation(len(rows))[:, None] + 0.5) / len(rows)
        masked[rows] = np.take_along_axis(missing, donors[:, worst], 0) & (turns < needed[level])
    return masked
