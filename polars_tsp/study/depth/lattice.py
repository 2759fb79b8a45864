"""The counts behind a table that was only scaled by sample, or logged, or both.

Its values are f(origin + count × unit), with a unit for each sample. Once f is undone, a sample's
lowest values lie whole numbers of units apart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.subsample import some_rows, spread


class _Transform(NamedTuple):
    apply: Callable[[Reals], Reals]
    undo: Callable[[Reals], Reals]


_TRANSFORMS = (
    _Transform(np.positive, np.positive),
    _Transform(np.log2, np.exp2),
    _Transform(np.log, np.exp),
    _Transform(np.log10, lambda values: 10.0**values),
    _Transform(np.sqrt, lambda values: values * np.abs(values)),
)
_PROBED, _LOWEST = 24, 30
_MOST_STEPS, _LEAST_GAPS = 8, 30
_MISFIT = 0.08  # Gaps at random miss a whole number by 0.25 on average.
_MOST_READS = 1e9


@dataclass(frozen=True)
class Lattice:
    transform: _Transform
    units: Reals
    offset: float
    prior: float
    """A zero lies at `offset` + `prior` × unit."""

    @classmethod
    def find(cls, measurements: FeatureMatrix) -> Self | None:
        probe = some_rows(measurements, spread(measurements.shape[0], _PROBED))
        lowest = _lowest(probe)
        with np.errstate(all="ignore"):
            misfits = [_misfit(each.undo(lowest)) for each in _TRANSFORMS]
            transform = _TRANSFORMS[int(np.argmin(misfits))]
            if min(misfits) > _MISFIT or _is_rounding(probe, transform):
                return None
            lowest = transform.undo(np.vstack([_lowest(block) for block in measurements.blocks()]))
            units = _units(lowest)
            units = np.where(found := np.isfinite(units), units, units[found].max())
            # Values that were clipped lie off the lattice.
            origin = _origin(lowest[:, 0], units) or _origin(lowest[:, 1], units)
            highest = transform.undo(np.fmax.reduce(probe, axis=None))
        if origin is None or not highest < _MOST_READS * np.median(units):
            return None
        lattice = cls(transform, units, *origin)
        # One unit for all samples is a read, or else the last digit of an intensity.
        return lattice if lattice.is_scaled or abs(np.median(units) - 1) < 0.02 else None

    @property
    def is_scaled(self) -> bool:
        """Whether samples have units of their own."""
        low, high = np.quantile(self.units, [0.1, 0.9])
        return bool(high > 1.02 * low)

    def counts(self, measurements: FeatureMatrix) -> FeatureMatrix:
        def count(rows: slice, block: Reals) -> Reals:
            reads = (self.transform.undo(block) - self.offset) / self.units[rows, None]
            return np.maximum(np.rint(reads - self.prior), 0)

        return measurements.mapped(count)

    def values(self, counts: FeatureMatrix, kept: Reals) -> FeatureMatrix:
        """On the table's scale again, for counts of which each sample `kept` a share."""
        units = self.units / np.where(self.is_scaled & (kept > 0), kept, 1)

        def value(rows: slice, block: Reals) -> Reals:
            with np.errstate(divide="ignore"):
                return self.transform.apply(self.offset + (block + self.prior) * units[rows, None])

        return counts.mapped(value)


def _lowest(values: Reals) -> Reals:
    """Each row's lowest distinct values, rising, and then NaN."""
    lowest = np.full((len(values), _LOWEST), np.nan)
    for row, target in zip(values, lowest, strict=True):
        distinct = np.unique(row)[:_LOWEST]
        target[: len(distinct)] = distinct
    return lowest


def _units(lowest: Reals) -> Reals:
    """Each row's smallest gap, made more exact by the gaps that are a few times as large."""
    gaps = np.diff(lowest, axis=1)
    # The gap above a floor can be any part of a unit.
    gaps[np.isfinite(gaps).sum(axis=1) > _MOST_STEPS, 0] = np.nan
    units = np.fmin.reduce(gaps, axis=1)
    for most in (1, _MOST_STEPS):
        steps = np.rint(gaps / units[:, None])
        units = gaps.sum(axis=1, where=steps <= most) / steps.sum(axis=1, where=steps <= most)
    return np.asarray(units)


def _misfit(lowest: Reals) -> float:
    # The smallest gap of a row fits by definition.
    steps = np.sort(np.diff(lowest, axis=1) / _units(lowest)[:, None], axis=1)[:, 1:]
    near = steps[(steps > 0.5) & (steps < _MOST_STEPS)]
    if len(near) < max(_LEAST_GAPS, np.isfinite(steps).sum() / 5):
        return np.inf
    return float(np.abs(near - np.rint(near)).mean())


def _is_rounding(probe: Reals, transform: _Transform) -> bool:
    """Whether a unit is no more than the last digit to which all samples were written."""
    lowest = transform.undo(_lowest(probe))
    first_steps = transform.apply(lowest[:, 0] + _units(lowest)) - transform.apply(lowest[:, 0])
    digit = np.diff(np.unique(probe[np.isfinite(probe)])).min()
    return bool(np.mean(first_steps > 3.5 * digit) < 0.5)


def _origin(least: Reals, units: Reals) -> tuple[float, float] | None:
    """The offset and prior count under which each sample's least value is a whole count."""
    known = np.isfinite(least)
    least, units = least[known], units[known]
    below = least.min() - units[least.argmin()] * np.arange(_LOWEST)
    usual = [(1.0, 0.0), (0.0, 1.0), (0.0, 0.0), (0.0, 0.5), (0.0, 0.25)]
    origins = np.array([*usual, *((offset, 0.0) for offset in below[below > 0])])
    counts = (least - origins[:, :1]) / units - origins[:, 1:]
    misfits = (np.abs(counts - np.maximum(np.rint(counts), 0)) > 2 * _MISFIT).mean(axis=1)
    # A prior count of 1 shows only in that no count is 0.
    misfits[1] += np.mean(np.rint(counts[1]) == 0) < 0.5
    offset, prior = origins[np.argmax(misfits <= misfits.min() + 0.05)]
    return (float(offset), float(prior)) if misfits.min() <= 1 / 3 else None
