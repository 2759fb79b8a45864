"""Ranks and orders within samples."""

import numpy as np

from polars_tsp.stats.arrays import Mask, Reals


def fractional_ranks(values: Reals) -> Reals:
    """Average ranks within each row, from 0 to 1, and NaN where the value is."""
    order = np.argsort(values, axis=1)
    ordered, places = np.take_along_axis(values, order, axis=1), np.arange(values.shape[1])
    starts = np.ones(values.shape, np.bool_)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first, stop = places[None], places[None] + 1
    if not starts.all():
        first = np.maximum.accumulate(places * starts, axis=1)
        ends = np.where(np.roll(starts, -1, axis=1), stop, len(places))
        stop = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
    ranks, missing = np.empty(values.shape), np.isnan(values)
    np.put_along_axis(ranks, order, (first + stop) / 2, axis=1)
    return np.where(missing, np.nan, ranks / np.maximum((~missing).sum(axis=1, keepdims=True), 1))


def normal_scores(values: Reals, weights: Reals) -> Reals:
    """Φ⁻¹((rank − ½) / n), with ties averaged and rows weighted."""
    from scipy.special import ndtri

    which = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(which, weights) / weights.sum()
    return np.asarray(ndtri(shares.cumsum() - shares / 2)[which])


def pair_signs(a: Reals, b: Reals) -> Reals:
    """The sign of a − b, which is 0 for equal infinities, and NaN if a value is missing."""
    return np.where(np.isnan(a) | np.isnan(b), np.nan, 1.0 * (a > b) - (a < b))


def share_of(holds: Mask, signs: Reals, members: Mask) -> Reals:
    """Pairs × sets: of a set's rows with both values, the share in which a comparison `holds`."""
    with np.errstate(invalid="ignore"):
        return np.asarray(holds @ (1.0 * members) / (~np.isnan(signs) @ (1.0 * members)))
