"""Which rows are held out together. How classes are spelt or ordered plays no part."""

import zlib

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import blocks_of
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.r_random import RStream

FEW_STRATA = 5

_INNER_FOLDS = 3


def units_of(training: TrainingSet, *, whole_strata: bool) -> NDArray[np.intp]:
    """Each row's unit, which no fold splits: its group, or all that its stratum links it to."""
    strata, groups = training.design.strata, training.design.groups
    if not whole_strata:
        return np.asarray(groups, dtype=np.intp)
    from scipy.sparse import coo_array, csgraph

    size = strata.max() + groups.max() + 2
    links = coo_array((np.ones(len(strata)), (strata, strata.max() + 1 + groups)), (size, size))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][strata], dtype=np.intp)


def draw_folds(
    training: TrainingSet, units: NDArray[np.intp], folds: int, repeats: int, seed: int
) -> NDArray[np.int64]:
    """Repeats × rows: the fold, from 0, that holds out each row.

    No fold is empty, so there may be fewer than `folds`, and with one unit a fold there is only
    one way to split, which is not repeated.
    """
    stream = RStream(seed)
    if (n_units := int(units.max()) + 1) <= folds:
        folds, repeats = n_units, 1
    draws = [stream.uniforms(len(units)) for _ in range(repeats)]
    return np.array([_deal(training, units, folds, each) for each in draws])


def inner_folds(training: TrainingSet) -> list[Mask]:
    """The rows of each fold, drawn from their ranks, so that no seed, name or order counts."""
    units = units_of(training, whole_strata=training.design.strata.max() >= FEW_STRATA)
    if not units.any():
        units = units_of(training, whole_strata=False)
    checksums = _checksums(training).tolist()
    draws = np.array([zlib.crc32(b"%d" % checksum) for checksum in checksums]) / 2**32
    fold_of = _deal(training, units, _INNER_FOLDS, draws)
    return [fold_of == fold for fold in np.unique(fold_of) if fold_of.any()]


def _checksums(training: TrainingSet) -> NDArray[np.int64]:
    doubled, sums = training.study_ranks.doubled, np.zeros(len(training.rows), np.int64)
    for span in blocks_of(len(doubled), len(sums), share=1 / 64):
        ranks = doubled[slice(*span)].take(training.rows, axis=1).astype(np.int64)
        sums += np.einsum("gn,g->n", ranks, np.einsum("gn,gn->g", ranks, ranks))
    return sums


def _deal(
    training: TrainingSet, units: NDArray[np.intp], folds: int, draws: Reals
) -> NDArray[np.int64]:
    kinds = training.outcome.fold_labels()
    if units.max() + 1 == len(units):  # Each kind of row is dealt out in turn.
        order = np.lexsort((draws, _least(draws, training.design.strata), _least(draws, kinds)))
        return np.argsort(order) % folds
    shares = np.zeros((units.max() + 1, kinds.max() + 1))
    np.add.at(shares, (units, kinds), 1 / np.bincount(kinds)[kinds])
    held, fold_of = np.zeros((folds, shares.shape[1])), np.empty(len(shares), dtype=np.int64)
    # Each unit joins the fold that has least of its kinds so far.
    for unit in dict.fromkeys(units[np.argsort(draws, kind="stable")].tolist()):
        fold_of[unit] = np.lexsort(np.round([held.sum(axis=1), held @ shares[unit]], 12))[0]
        held[fold_of[unit]] += shares[unit]
    return fold_of[units]


def _least(draws: Reals, codes: NDArray[np.integer]) -> Reals:
    """For each row, the least draw of those with its code."""
    least = np.ones(codes.max() + 1)
    np.minimum.at(least, codes, draws)
    return np.asarray(least[codes])
