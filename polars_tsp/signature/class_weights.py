"""How much each sample and each class can teach."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import warning
from polars_tsp.study.design import Design
from polars_tsp.study.reading import Study

_LEAST_SAMPLES = 3


def class_table(labels: NDArray[np.integer], design: Design) -> NDArray[np.float64]:
    """Strata × classes: their weight, but none in a stratum with one class."""
    table = np.zeros((design.strata.max() + 1, labels.max() + 1))
    np.add.at(table, (design.strata, labels), design.weights)
    return np.asarray(table * (np.count_nonzero(table, axis=1, keepdims=True) > 1))


def balanced_weights(labels: NDArray[np.integer], design: Design) -> NDArray[np.float64]:
    """Weights under which a stratum says nothing of the class: its classes weigh the same.

    Each weighs the harmonic mean of their sizes, which is what their contrast is worth.
    """
    table = class_table(labels, design)
    inverse = np.divide(1, table, out=np.zeros_like(table), where=table > 0)
    totals = inverse.sum(axis=1, keepdims=True)
    factors = inverse * np.count_nonzero(table, axis=1, keepdims=True) / np.where(totals, totals, 1)
    return np.asarray(design.weights * factors[design.strata, labels])


def class_sizes(study: Study) -> NDArray[np.int64]:
    """For each class, the groups that have it beside another class in their stratum."""
    labels, design = study.target.values, study.design
    telling = class_table(labels, design)[design.strata, labels] > 0
    distinct = np.unique(np.c_[labels, design.groups][telling], axis=0)
    return np.bincount(distinct[:, 0], minlength=labels.max() + 1)


def without_tiny_classes(study: Study) -> Study:
    """A class of one or two would weigh as much as any other, and spoil their signature."""
    if study.target.task != "classification":
        return study
    sizes, labels = class_sizes(study), study.target.values
    if not sizes.any():
        raise InputError(
            f"No stratum has two classes of {study.target.name!r}, so class and stratum cannot be "
            f"told apart. If they are patients, give them as {ref('groups')}, not {ref('strata')}."
        )
    least = _LEAST_SAMPLES if np.count_nonzero(sizes >= _LEAST_SAMPLES) > 1 else 1
    if (kept := sizes[labels] >= least).all():
        return study
    names = listing(study.target.classes[label] for label in np.unique(labels[~kept]))
    where = " beside another class in a stratum" * bool(study.design.strata.any())
    note = warning(
        "classes.too_small",
        f"The signature leaves out {names}: a class needs {_LEAST_SAMPLES} independent "
        f"samples{where}.",
    )
    return replace(study.take(np.flatnonzero(kept)), notes=(*study.notes, note))
