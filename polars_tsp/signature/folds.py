"""Which rows are held out together."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._rng import RStream


def draw_folds(
    labels: NDArray[np.int16], batches: NDArray[np.int32], folds: int, repeats: int, seed: int
) -> NDArray[np.int64]:
    """Repeats × rows: the fold, from 0, that holds out each row.

    Several batches are held out whole. No fold is empty, so there may be fewer than `folds`, and
    with one batch or row a fold there is only one way to split, which is not repeated.
    """
    stream = RStream(seed)
    split, n_units = (_by_batch, batches.max() + 1) if batches.any() else (_by_row, len(labels))
    if n_units <= folds:
        folds, repeats = n_units, 1
    return np.array([split(labels, batches, folds, stream) for _ in range(repeats)])


def _by_row(
    labels: NDArray[np.int16], _: NDArray[np.int32], folds: int, stream: RStream
) -> NDArray[np.int64]:
    """Shuffle each class, and deal the rows out in turn."""
    order = np.lexsort((stream.uniforms(len(labels)), labels))
    return np.argsort(order) % folds


def _by_batch(
    labels: NDArray[np.int16], batches: NDArray[np.int32], folds: int, stream: RStream
) -> NDArray[np.int64]:
    """In random order, each batch joins the fold that has least of its classes so far."""
    shares = np.zeros((batches.max() + 1, labels.max() + 1))
    np.add.at(shares, (batches, labels), 1 / np.bincount(labels)[labels])
    held = np.zeros((folds, shares.shape[1]))
    fold_of = np.empty(len(shares), dtype=np.int64)
    for batch in np.argsort(stream.uniforms(len(shares)), kind="stable"):
        fold_of[batch] = np.lexsort((held.sum(axis=1), (held * shares[batch]).sum(axis=1)))[0]
        held[fold_of[batch]] += shares[batch]
    return fold_of[batches]
