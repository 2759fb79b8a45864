"""What sequencing depth leaves in a table that was normalised: a floor, zeros, or noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.subsample import spread

CLEAR = 0.001
"""The p-value at which a proxy follows the target. No pair follows it as closely as the proxy."""

_HINT = 0.05
_ANCHORS = 9
_LEAST_ZEROS = 0.02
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
    beside_signal: bool = False
    """Whether some features differ in a way that this cannot explain."""


def find_depth_proxy(
    measurements: FeatureMatrix, subsample: Reals, test: AssociationTest
) -> DepthProxy | None:
    """The most exact proxy that follows the target. `subsample` is some of the columns."""

    def proxies() -> Iterator[DepthProxy | None]:
        yield _floor(subsample, test)
        yield _zeros(measurements, subsample, test)
        yield _noise(subsample, test)

    return next((t for t in proxies() if t and test.is_associated(t.values, CLEAR)), None)


def _floor(subsample: Reals, test: AssociationTest) -> DepthProxy | None:
    """The level to which a prior count lifts a sample's zeros, whatever was added to each gene.

    In log((count + prior) / total / length), all genes that are 0 in two samples differ between
    them by one amount. Genes that keep turning up in that crowd are 0 nearly everywhere.
    """
    values = subsample[:, ~np.isnan(subsample).any(axis=0)]
    if values.shape[1] < 3 * _ANCHORS:
        return None
    gaps = np.diff(values[spread(len(values), 13)], axis=0)
    blur, votes = 0.02 * np.median(gaps.std(axis=1)), np.zeros(values.shape[1])
    for gap, ordered in zip(gaps, np.sort(gaps, axis=1), strict=True):
        crowds = np.searchsorted(ordered, ordered + blur) - np.arange(len(gap))
        votes += (gap >= ordered[crowds.argmax()]) & (gap < ordered[crowds.argmax()] + blur)
    by_votes = np.argsort(-votes, kind="stable")
    anchors = values[:, by_votes[:_ANCHORS]]
    levelled = anchors - np.median(anchors - anchors[:, :1], axis=0)
    floor = np.sort(levelled, axis=1)[:, 1]  # A count can only lift a value.
    if floor.std() <= 2 * blur or np.mean(np.abs(levelled - floor[:, None]) < blur / 2) < 0.5:
        return None
    above = values[:, by_votes[_ANCHORS:]] - floor[:, None]
    zeros = np.count_nonzero(above < above.min(axis=0) + blur) - above.shape[1]
    # Zeros that tie within a sample keep their place among the others, wherever they are lifted.
    tied = np.mean(anchors == floor[:, None]) >= 0.5
    if tied or zeros < _LEAST_ZEROS * above.size or not test.is_associated(floor, _HINT):
        return None
    if not test.is_associated(fractional_ranks(values)[:, by_votes[:_ANCHORS]].mean(axis=1), _HINT):
        return None
    # The total, which set the floor, is a rougher measure of depth than all genes together.
    level = floor - values.mean(axis=1)
    return DepthProxy("level of zeros", level, "the zeros lie at {} from a sample's mean", "+.3g")


def _zeros(
    measurements: FeatureMatrix, subsample: Reals, test: AssociationTest
) -> DepthProxy | None:
    """The share of zeros, also where a transform has tied them at a sample's or a gene's least."""
    floors = _tied_least(subsample, axis=1)

    def are_zero(values: Reals) -> Mask:
        rough = _rough(values)
        return np.asarray((values == 0) | (rough == floors) | (rough == _tied_least(values, 0)))

    seen = are_zero(subsample)
    means = test.means(seen.mean(axis=1))
    if means.max() < _LEAST_ZEROS or not test.is_associated(seen.mean(axis=1), _HINT):
        return None
    sides = test.levels == means.argmax(), test.levels == means.argmin()
    # A gene that has zeros on one side only may be switched off, and says nothing of depth.
    telling = seen[sides[0]].any(axis=0) & seen[sides[1]].any(axis=0) & (seen.mean(axis=0) < 0.95)
    if telling.sum() < _ANCHORS:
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
    return DepthProxy("share of zeros", shares, "{} of the values are zero", ".1%")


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
    # A prior count can shift a weak gene a long way, but not a strong one.
    signal = (explained >= 0.3) & (z >= test.z_at(CLEAR / len(z))) & (usual > 0.4)
    ranks = fractional_ranks(subsample[:, ~moved])
    distances = _distances(ranks - _usual(ranks))
    wording = "a feature strays from its usual rank by {} of all ranks"
    return DepthProxy("noise", distances, wording, ".1%", bool(signal.any()))


def _usual(ranks: Reals) -> Reals:
    return np.asarray(np.nansum(ranks, axis=0) / np.maximum((~np.isnan(ranks)).sum(axis=0), 1))


def _distances(deviations: Reals) -> Reals:
    seen = np.maximum((~np.isnan(deviations)).sum(axis=1), 1)
    return np.asarray(np.nansum(np.abs(deviations), axis=1) / seen)
