"""Which rows are held out together. How classes are spelt or ordered plays no part."""

import zlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.r_random import RStream

if TYPE_CHECKING:
    from polars_tsp.signature.training import TrainingSet

FEW_STRATA = 5

_INNER_FOLDS = 3
_ROWS_A_BIN, _MOST_BINS = 10, 20


def units_of(training: "TrainingSet", *, whole_strata: bool) -> NDArray[np.intp]:
    """Each row's unit, which no fold splits: its group, or all that its stratum links it to."""
    strata, groups = training.design.strata, training.design.groups
    if not whole_strata:
        return np.asarray(groups, dtype=np.intp)
    from scipy.sparse import coo_array, csgraph

    size = strata.max() + groups.max() + 2
    links = coo_array((np.ones(len(strata)), (strata, strata.max() + 1 + groups)), (size, size))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][strata], dtype=np.intp)


def draw_folds(
    training: "TrainingSet", units: NDArray[np.intp], folds: int, repeats: int, seed: int
) -> NDArray[np.int64]:
    """Repeats × rows: the fold, from 0, that holds out each row.

    No fold is empty, so there may be fewer than `folds`, and with one unit a fold there is only
    one way to split, which is not repeated.
    """
    stream = RStream(seed)
    if (n_units := int(units.max()) + 1) <= folds:
        folds, repeats = n_units, 1
    lots = [stream.uniforms(len(units)) for _ in range(repeats)]
    return np.array([_deal(training, units, folds, each) for each in lots])


def inner_folds(training: "TrainingSet") -> list[NDArray[np.bool_]]:
    """The rows of each fold, drawn from their ranks, so that no seed, name or order counts."""
    units = units_of(training, whole_strata=training.design.strata.max() >= FEW_STRATA)
    if not units.any():
        units = units_of(training, whole_strata=False)
    ranks = training.ranks.doubled[:, : training.ranks.n_rows]
    marks = np.einsum("gn,g->n", ranks, np.einsum("gn,gn->g", ranks, ranks, dtype=np.int64))
    lots = np.array([zlib.crc32(b"%d" % mark) for mark in marks.tolist()]) / 2**32
    fold_of = _deal(training, units, _INNER_FOLDS, lots)
    return [fold_of == fold for fold in np.unique(fold_of) if fold_of.any()]


def _deal(
    training: "TrainingSet", units: NDArray[np.intp], folds: int, lots: NDArray[np.float64]
) -> NDArray[np.int64]:
    kinds = _kinds(training)
    if units.max() + 1 == len(units):  # Each kind of row is dealt out in turn.
        order = np.lexsort((lots, _least(lots, training.design.strata), _least(lots, kinds)))
        return np.argsort(order) % folds
    shares = np.zeros((units.max() + 1, kinds.max() + 1))
    np.add.at(shares, (units, kinds), 1 / np.bincount(kinds)[kinds])
    held, fold_of = np.zeros((folds, shares.shape[1])), np.empty(len(shares), dtype=np.int64)
    # Each unit joins the fold that has least of its kinds so far.
    for unit in dict.fromkeys(units[np.argsort(lots, kind="stable")].tolist()):
        fold_of[unit] = np.lexsort(np.round([held.sum(axis=1), held @ shares[unit]], 12))[0]
        held[fold_of[unit]] += shares[unit]
    return fold_of[units]


def _kinds(training: "TrainingSet") -> NDArray[np.intp]:
    """The classes, or narrow bins of an amount or a time, of which each fold gets its share."""
    values = training.target.values
    if training.target.task == "classification":
        return np.asarray(values, dtype=np.intp)
    bins = min(len(values) // _ROWS_A_BIN + 1, _MOST_BINS)
    kinds = np.searchsorted(np.sort(values), values) * bins // len(values)
    return np.asarray(
        kinds if training.target.events is None else kinds + bins * training.target.events
    )


def _least(lots: NDArray[np.float64], codes: NDArray[np.integer]) -> NDArray[np.float64]:
    """For each row, the least lot of those with its code."""
    least = np.ones(codes.max() + 1)
    np.minimum.at(least, codes, lots)
    return np.asarray(least[codes])
