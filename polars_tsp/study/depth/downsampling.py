"""Raw counts, and how to cut them down at random to what a shallower run would have given."""

import zlib

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note
from polars_tsp.data.frames import are_whole
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.subsample import by_name, some_rows, spread

_LEAST_SEEN = 10
LEAST_FEATURES = 10

_DEEPEST = 10**9  # numpy's sampler without replacement stops here.
_LEAST_CLASS = 3


def are_counts(subsample: Reals) -> bool:
    """Whether some columns of a table look like reads: counted, or estimated as RSEM does."""
    if subsample.shape[1] < LEAST_FEATURES or (subsample < 0).any(axis=0).mean() > 0.05:
        return False
    positive = subsample[subsample > 0]
    if not positive.size or positive.max() > 2**53:
        return False
    whole = np.mean(positive == np.floor(positive))
    if are_whole(subsample).mean() < 0.95 and (whole < 0.5 or positive.max() < 100):
        return False
    sums = np.nansum(subsample, axis=0)
    return bool(sums.max() >= 10 * np.quantile(sums[sums > 0], 0.1))


def are_clipped(subsample: Reals) -> bool:
    """Whether values pile up at a floor, above which they do not fall off as counts do."""
    least = np.fmin.reduce(subsample, axis=None)
    pile, first, *later = (np.count_nonzero(subsample == least + step) for step in range(7))
    return bool(pile > 10 * first and pile > subsample.size / 100 and first < 1.3 * np.mean(later))


def have_singles(subsample: Reals) -> bool:
    """Whether nearly all samples have a count of 1, which those that were scaled up have not."""
    seen = (subsample > 0).sum(axis=1)
    # A sample in which few features were seen can lack one by chance.
    telling = seen >= min(_LEAST_SEEN, np.median(seen))
    return bool((subsample[telling] == 1).any(axis=1).mean() >= 0.8)


def were_rarefied(measurements: FeatureMatrix) -> bool:
    """Whether all samples are one number of reads, as counts or as shares."""
    probe = some_rows(measurements, spread(measurements.shape[0], 32))
    totals = np.nansum(probe, axis=1, where=np.isfinite(probe))
    if (probe < 0).any() or not np.ptp(totals) < 1e-3 * totals.mean():
        return False
    if are_whole(probe).all() and not np.ptp(totals):
        return True
    least = np.min(probe, axis=1, where=probe > 0, initial=np.inf)
    # TPM rounded to two decimals share their least value too.
    return bool(np.mean(least == least.min()) >= 0.8 and totals.mean() < 5e5 * least.min())


def count_columns(measurements: FeatureMatrix) -> Mask:
    """The columns of a count table that depth moves: all, but for a few of another kind."""
    whole = np.ones(measurements.shape[1], dtype=np.bool_)
    signed = ~whole
    for block in measurements.blocks():
        whole &= are_whole(block)
        signed |= ((block < 0) | (block > 2**53)).any(axis=0)
    return np.asarray(~signed & (whole | (whole.mean() < 0.95)))


def sum_rows(measurements: FeatureMatrix, columns: Mask) -> Reals:
    return np.concatenate([np.nansum(b, axis=1, where=columns) for b in measurements.blocks()])


def matched_totals(totals: Reals, classes: NDArray[np.integer], strata: NDArray[np.int32]) -> Reals:
    """For each sample, the lowest total that any class of its stratum has at its quantile."""
    matched, sizes = totals.copy(), np.bincount(classes)
    order = np.lexsort((totals, classes, strata))
    for stratum in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        parts = np.split(stratum, np.flatnonzero(np.diff(classes[stratum])) + 1)
        quantiles = [fractional_ranks(totals[None, part])[0] for part in parts]
        wanted = np.concatenate(quantiles)
        for part, known in zip(parts, quantiles, strict=True):
            # One or two poor samples must not set the depth of all.
            if sizes[classes[part[0]]] >= _LEAST_CLASS:
                theirs = np.interp(wanted, known, totals[part])
                matched[stratum] = np.minimum(matched[stratum], theirs)
    return matched


def thin_by_share(measurements: FeatureMatrix, columns: Mask, shares: Reals) -> FeatureMatrix:
    """Keep each read in `columns` with the probability that `shares` gives for its sample.

    A sample's counts seed its draws, so neither a seed nor the order of rows or columns matters.
    """
    order = by_name(measurements)
    order = order[columns[order]]

    def thin(rows: slice, block: Reals) -> Reals:
        thinned = np.array(block, order="C")
        for row, share in zip(thinned, shares[rows], strict=True):
            cells = order[row[order] > 0]
            reads = np.rint(row[cells]).astype("<i8")
            row[cells] = np.random.default_rng(zlib.crc32(reads.tobytes())).binomial(reads, share)
        return thinned

    return measurements.mapped(thin)


def thin_to_least(measurements: FeatureMatrix, seed: int) -> tuple[FeatureMatrix, list[Note]]:
    """Each sample cut down to the smallest total count, and a note that says so."""
    for block in measurements.blocks():
        if (odd := (block < 0) | np.isinf(block) | (block > np.floor(block))).any():
            row, column = np.unravel_index(odd.argmax(), block.shape)
            raise InputError(
                f"{ref('depth', 'thin')} needs raw counts, but {measurements.names[column]!r} "
                f"holds {block[row, column]:g}. Give the counts as they were before any "
                f"normalisation, and {ref('exclude')} other columns."
            )
    totals = sum_rows(measurements, np.ones(measurements.shape[1], dtype=np.bool_))
    if totals.min() == 0 or totals.max() >= _DEEPEST:
        row = totals.argmin() if totals.min() == 0 else totals.argmax()
        raise InputError(
            f"{ref('depth', 'thin')} needs totals from 1 to under {_DEEPEST:,}, but sample "
            f"{row + 1} has {totals[row]:,.0f}. Drop that sample."
        )
    depth, random = int(totals.min()), np.random.default_rng(seed % 2**32)

    def thin(_: slice, block: Reals) -> Reals:
        reads = np.nan_to_num(block).astype(np.int64)
        drawn = [random.multivariate_hypergeometric(row, depth) for row in reads]
        return np.where(np.isnan(block), np.nan, drawn)

    fact = (
        f"Each sample was thinned at random to {depth:,} counts, the smallest total; "
        f"the median total was {np.median(totals):,.0f}."
    )
    return measurements.mapped(thin), [Note("depth.downsampled", "change", fact)]
