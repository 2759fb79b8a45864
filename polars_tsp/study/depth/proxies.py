"""What sequencing depth leaves in a table that was normalised: a floor, zeros, or noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.precision.comparison import DIFFERS
from polars_tsp.study.subsample import some_positions, spread

_HINT, _CLEAR = 0.05, 0.001
_ANCHORS, _PROBED = 9, 25
_BLUR = 0.03
_LEAST_ZEROS, _SPARSE = 0.02, 0.7
_BROAD = 0.1


@dataclass(frozen=True)
class DepthProxy:
    name: str
    values: Reals
    """One for each sample."""
    wording: str
    """A clause with a place for a value."""
    form: str
    """How to write that value."""
    holds_biology: bool = False
    """Adjusting for such a proxy would tie the target to that biology."""


def proxy_of_zeros(measurements: FeatureMatrix, test: AssociationTest) -> DepthProxy | None:
    """The level of the zeros or else their share, if it follows the target."""
    subsample = _subsample(measurements)
    if (floor := _floor(subsample, test)) and test.is_associated(floor.values, DIFFERS):
        return floor
    zeros = _zeros(measurements, subsample, test)
    return zeros if zeros and test.is_associated(zeros.values, DIFFERS) else None


def proxy_of_noise(measurements: FeatureMatrix, test: AssociationTest) -> DepthProxy | None:
    """Noise has other causes too, and so it must follow the target clearly."""
    noise = _noise(_subsample(measurements), test)
    return noise if noise and test.is_associated(noise.values, _CLEAR) else None


def _subsample(measurements: FeatureMatrix) -> Reals:
    values = measurements.columns(some_positions(measurements))
    # The logarithm of a zero lies below all other values.
    below = np.min(values, where=np.isfinite(values), initial=0) - 1
    return np.nan_to_num(values, nan=np.nan, posinf=np.nan, neginf=below)


def _floor(subsample: Reals, test: AssociationTest) -> DepthProxy | None:
    """The level to which a prior count lifts a sample's zeros, however each gene was scaled."""
    known = subsample[:, np.isnan(subsample).mean(axis=0) < 0.3]
    if known.shape[1] < 3 * _ANCHORS:
        return None
    values = np.where(np.isnan(known), np.nanmax(known, axis=0), known)  # So as not to be a zero.
    gaps = np.diff(values[spread(len(values), _PROBED)], axis=0)
    chosen = _mostly_zero(gaps)
    with np.errstate(all="ignore"):
        slopes = np.median((gaps[:, chosen] + 1e-12) / (gaps[:, chosen[:1]] + 1e-12), axis=0)
    anchors = values[:, chosen] / np.where(slopes > 0, slopes, 1)
    levelled = anchors - np.median(anchors - anchors[:, :1], axis=0)
    floor = np.sort(levelled, axis=1)[:, 1]  # A count can only lift a value.
    if np.mean(np.abs(levelled - floor[:, None]) < _BLUR * floor.std()) < 0.5:
        return None
    # Zeros that tie within a sample keep their place among the others, wherever they are lifted.
    tied = np.mean(values[:, chosen] == values.min(axis=1, keepdims=True)) >= 0.5
    if tied or not test.is_associated(floor, _HINT):
        return None
    if not test.is_associated(fractional_ranks(values)[:, chosen].mean(axis=1), _HINT):
        return None
    # The total, which set the floor, is a rougher measure of depth than all genes together.
    level = floor - np.where(np.isnan(known), _usual(known), known).mean(axis=1)
    return DepthProxy("level of zeros", level, "the zeros lie at {} from a sample's mean", "+.3g")


def _mostly_zero(gaps: Reals) -> NDArray[np.intp]:
    """Some genes that are 0 nearly everywhere, from the gaps between consecutive samples.

    In log((count + prior) / total), all genes that are 0 in three samples have their two gaps in
    one ratio. These genes keep turning up in that crowd.
    """
    votes = np.zeros(gaps.shape[1])
    for angles in np.arctan2(gaps[1:], gaps[:-1]):
        ordered = np.sort(angles)
        start = ordered[
            (np.searchsorted(ordered, ordered + _BLUR) - np.arange(len(votes))).argmax()
        ]
        votes += (angles >= start) & (angles < start + _BLUR)
    return np.argsort(-votes, kind="stable")[:_ANCHORS]


def _zeros(
    measurements: FeatureMatrix, subsample: Reals, test: AssociationTest
) -> DepthProxy | None:
    """Zeros count also where a transform has tied them at a sample's or a gene's least value."""
    floors = _tied_least(subsample, axis=1)

    def are_zero(values: Reals) -> Mask:
        rough = _rough(values)
        return np.asarray((values == 0) | (rough == floors) | (rough == _tied_least(values, 0)))

    seen = are_zero(subsample)
    means = test.means(seen.mean(axis=1))
    heights = np.where(np.isnan(floors), subsample, subsample - floors)
    if means.max() < _LEAST_ZEROS or not test.is_associated(seen.mean(axis=1), _HINT):
        return None
    if _are_clipped(heights, seen):
        return None
    sides = test.levels == means.argmax(), test.levels == means.argmin()
    # A gene that has zeros on one side only may be switched off, and says nothing of depth.
    telling = seen[sides[0]].any(axis=0) & seen[sides[1]].any(axis=0) & (seen.mean(axis=0) < 0.95)
    if telling.sum() < _ANCHORS:
        return None
    is_sparse = bool(seen.mean() > _SPARSE)
    if is_sparse and np.mean(np.isfinite(floors)) > 0.8:
        # The zeros are then mostly biology. Depth shows in the value of a single read.
        least = np.min(heights, axis=1, where=heights > np.abs(floors) * 1e-6, initial=np.inf)
        if not test.is_associated(least, _HINT):
            return None
    usual = np.median(_gaps(seen[:, telling], sides))
    reach = abs(usual) + 2 * np.sqrt(sum(1 / side.sum() for side in sides))
    # Depth moves the zeros of all genes alike. Some that are switched off are biology.
    zeros, measured = np.zeros((2, len(subsample)))
    for _, values in measurements.column_blocks(np.arange(measurements.shape[1])):
        zero = are_zero(values)
        typical = np.abs(_gaps(zero, sides) - usual) <= reach
        zeros += zero[:, typical].sum(axis=1)
        measured += (~np.isnan(values[:, typical])).sum(axis=1)
    shares = zeros / np.maximum(measured, 1)
    return DepthProxy("share of zeros", shares, "{} of the values are zero", ".1%", is_sparse)


def _are_clipped(values: Reals, zero: Mask) -> bool:
    """Whether a gene's values run right down to its floor. From no read to one, there is a jump."""
    zero = zero & ~np.isnan(values)
    n_above = (~zero & ~np.isnan(values)).sum(axis=0)
    telling = (n_above >= 6) & (zero.mean(axis=0) >= 0.15)
    if telling.sum() < _ANCHORS:
        return False
    values, zero = values[:, telling], zero[:, telling]
    heights = np.where(zero, np.nan, values - values.mean(axis=0, where=zero))
    jumps = np.nanmin(heights, axis=0) / np.maximum(np.nanmedian(heights, axis=0), 1e-300)
    # The least of m values that start at the floor is about 1 / m of their median.
    return bool(np.median(jumps - 2 / n_above[telling]) < 0.02)


def _rough(values: Reals) -> NDArray[np.float32]:
    """Without the last digits, in which zeros that went through a logarithm differ."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _tied_least(values: Reals, axis: int) -> NDArray[np.float32]:
    rough = _rough(values)
    least = np.fmin.reduce(rough, axis=axis, keepdims=True)
    return np.where((rough == least).sum(axis=axis, keepdims=True) > 1, least, np.nan)


def _gaps(zero: Mask, sides: tuple[Mask, ...]) -> Reals:
    """Cohen's h between the shares of zeros on two sides."""
    first, second = (2 * np.arcsin(np.sqrt(zero[side].mean(axis=0))) for side in sides)
    return np.asarray(first - second)


def _noise(subsample: Reals, test: AssociationTest) -> DepthProxy | None:
    """How far a sample's ranks lie from the usual ones, unless the target moves many genes.

    Noise leaves a gene's mean rank where it was. A tumour, which also scatters more than healthy
    tissue, does not.
    """
    ranks = fractional_ranks(subsample)
    usual = _usual(ranks)
    if not test.is_associated(_distances(ranks - usual), _HINT):
        return None
    z = test.z_scores(ranks)
    explained = z**2 / len(subsample)
    moved = (explained >= 0.06) & (z >= test.z_at(0.005))
    if moved.mean() >= _BROAD:
        return None
    ranks = fractional_ranks(subsample[:, ~moved])
    distances = _distances(ranks - _usual(ranks))
    # A smaller difference moves no pair by a fifth of its standard error.
    if np.ptp(test.means(distances)) < 0.7 * distances.mean() / np.sqrt(len(distances)):
        return None
    wording = "a feature strays from its usual rank by {} of all ranks"
    return DepthProxy("noise", distances, wording, ".1%")


def _usual(ranks: Reals) -> Reals:
    return np.asarray(np.nansum(ranks, axis=0) / np.maximum((~np.isnan(ranks)).sum(axis=0), 1))


def _distances(deviations: Reals) -> Reals:
    seen = np.maximum((~np.isnan(deviations)).sum(axis=1), 1)
    return np.asarray(np.nansum(np.abs(deviations), axis=1) / seen)
