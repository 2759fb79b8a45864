"""Samples that are not independent: one entered twice, or several from one patient."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import counted
from polars_tsp._core.notes import Note
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.words import as_labels
from polars_tsp.stats.design import Design
from polars_tsp.study.subsample import WIDE

_LEAST_FILLED = 5  # Nearly empty samples are alike by chance.
_ANSWERS = {"0", "1", "true", "false", "yes", "no"}


def group_repeats(data: Dataset, design: Design) -> tuple[Design, list[Note]]:
    """The design of these rows with its groups joined by the repeats, and a note on each kind."""
    people = [] if data.named("group") else data.named("patient")
    kinds = [(name, f"share a value of {name!r}", _same_person(data.obs[name])) for name in people]
    if len(data.names) >= WIDE:
        kinds.append(("identical samples", "have identical values", _same_values(data.X)))
    notes = []
    for name, kind, first in kinds:
        if (design.groups[first] == design.groups).all():
            continue
        design = design.with_groups(design.terms.groups or name, _joined(design.groups, first))
        sizes = np.bincount(first)
        fact = (
            f"{sizes[sizes > 1].sum():,} samples that {kind} were taken as "
            f"{counted(int((sizes > 1).sum()), 'group')}, not as independent samples."
        )
        notes.append(Note("groups.found", "change", fact))
    return design, notes


def _first_alike(keys: list[object]) -> NDArray[np.intp]:
    """For each row, the first with its key. None is like no other."""
    seen: dict[object, int] = {}
    return np.array([i if key is None else seen.setdefault(key, i) for i, key in enumerate(keys)])


def _same_person(column: pl.Series) -> NDArray[np.intp]:
    text = column.alias("cells").cast(pl.String).str.strip_chars().str.strip_suffix(".0")
    names = as_labels(text).to_list()
    distinct = {name.lower() for name in names if name is not None}
    # Such a column says who is a patient, or that all samples have one source.
    if len(distinct) < 2 or distinct <= _ANSWERS:
        return np.arange(len(names))
    return _first_alike(names)


def _same_values(measurements: FeatureMatrix) -> NDArray[np.intp]:
    keys: list[object] = []
    for block in measurements.blocks():
        rows = np.add(block, 0.0, order="C")  # Makes −0 and 0 the same bytes.
        filled = (rows > np.fmin.reduce(rows, axis=1, keepdims=True)).sum(axis=1) >= _LEAST_FILLED
        keys += [hash(row.tobytes()) if ok else None for row, ok in zip(rows, filled, strict=True)]
    return _first_alike(keys)


def _joined(groups: NDArray[np.int32], first: NDArray[np.intp]) -> NDArray[np.int32]:
    """The groups, merged wherever a row and its `first` are in different ones."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = groups.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, groups[first])), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups], dtype=np.int32)
