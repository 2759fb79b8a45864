"""How much each sample and each class can tell of the classes, given the design."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.stats.arrays import Mask, Reals, codes_of, sum_by
from polars_tsp.stats.design import Design
from polars_tsp.stats.logistic import fit_logistic
from polars_tsp.stats.projection import Projection

_LEAST_CHANCE = 1e-12


def class_table(labels: NDArray[np.integer], design: Design) -> Reals:
    """Strata × classes: their weight, but none in a stratum with one class."""
    table = np.zeros((design.strata.max() + 1, labels.max() + 1))
    np.add.at(table, (design.strata, labels), design.weights)
    return np.asarray(table * (np.count_nonzero(table, axis=1, keepdims=True) > 1))


def balanced_weights(labels: NDArray[np.integer], design: Design) -> Reals:
    """Weights under which a stratum says nothing of the class: its classes weigh the same.

    Each weighs the harmonic mean of their sizes, which is what their contrast is worth.
    """
    table = class_table(labels, design)
    inverse = np.divide(1, table, out=np.zeros_like(table), where=table > 0)
    totals = inverse.sum(axis=1, keepdims=True)
    factors = inverse * np.count_nonzero(table, axis=1, keepdims=True) / np.where(totals, totals, 1)
    return np.asarray(design.weights * factors[design.strata, labels])


def overlap_weights(labels: NDArray[np.integer], weights: Reals, projection: Projection) -> Reals:
    """`balanced_weights` for covariates too, from the classes' fitted chances (Li and Li, 2019)."""
    used, balanced = weights > 0, np.zeros(len(weights))
    if len(classes := np.unique(labels[used])) > 1:
        members, strata = labels[used] == classes[:, None], codes_of(projection.strata[used])
        chances = fit_logistic(projection.predictors[:, used], members[None], weights[used], strata)
        present = sum_by(1.0 * members, strata)[:, strata] > 0
        inverse, n_present = present / np.maximum(chances[0][0], _LEAST_CHANCE), present.sum(axis=0)
        own = (inverse * members).sum(axis=0) / inverse.sum(axis=0)
        balanced[used] = weights[used] * own * n_present * (n_present > 1)
    return balanced


def class_sizes(labels: NDArray[np.integer], design: Design) -> NDArray[np.int64]:
    """For each class, the groups that have it beside another class in their stratum."""
    telling = class_table(labels, design)[design.strata, labels] > 0
    distinct = np.unique(np.c_[labels, design.groups][telling], axis=0)
    return np.bincount(distinct[:, 0], minlength=labels.max() + 1)


def absent_classes(labels: NDArray[np.integer], design: Design) -> Mask:
    """Rows × classes: those that the row's stratum lacks, from which it could tell it apart."""
    absent = class_table(labels, design)[design.strata] == 0
    return np.asarray(absent & ~absent.all(axis=1, keepdims=True))
