"""The samples of a new table that a training table has seen."""

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted
from polars_tsp._core.notes import Note
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import level_codes
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Strata, codes_of, finite
from polars_tsp.study.related.copies import identical_rows, near_copies
from polars_tsp.study.related.levels import Levels, are_serial
from polars_tsp.study.related.profiles import Profiles
from polars_tsp.study.related.subjects import ALIKE
from polars_tsp.study.subsample import spread

_MOST_FEATURES = 1000
_LEAST_TO_CENTRE = 8
_MOST_CLASSES = 20


def find_overlap(training: Dataset, new: Dataset) -> tuple[Mask, list[Note]]:
    """The rows of `new` that are training patients or copies of training samples, and a note.

    Both tables have their roles. Ids that are merely counted, such as 1 to n, must be borne out
    by the values.
    """
    sides = np.repeat(np.arange(2, dtype=np.int32), [training.X.shape[0], new.X.shape[0]])
    copied, profiles = np.zeros(len(sides), np.bool_), None
    if len(shared := sorted(set(training.names) & set(new.names))) >= 2:
        genes = [shared[place] for place in spread(len(shared), _MOST_FEATURES)]
        values = np.vstack([finite(each.X.named(genes).dense()) for each in (training, new)])
        profiles = Profiles.of(values)
        # Exact copies are no sign of noisy ones, so they must not lower the bar for those.
        identical = identical_rows(FeatureMatrix(genes, values))
        found = [identical, near_copies(profiles, identical)]
        if np.bincount(sides).min() >= _LEAST_TO_CENTRE:  # The second may be on another platform.
            found.append(near_copies(profiles := Profiles.of(values, sides), identical))
        copied = np.any([_in_training(codes, sides) for codes in found], axis=0)
    named = np.zeros_like(copied)
    for own in _id_columns(training):
        for other in _id_columns(new):
            both = Levels.of(pl.concat([own.labels, other.labels]).to_frame("id"), "id")
            matched = _in_training(both.codes, sides)
            if not _may_coincide(own.labels, other.labels):
                named |= matched
            elif matched.any() and profiles is not None:
                named |= matched & _are_alike(both, sides, _kinds(training, new, sides), profiles)
    seen = (named | copied)[sides == 1]
    for column in _id_columns(new):  # The other samples of the same patient.
        seen |= np.isin(column.codes, column.codes[seen])
    if not seen.any():
        return seen, []
    fact = (
        f"Left out {counted(int(seen.sum()), 'sample')} that training has seen: "
        f"{np.sum(named):,} with the id of a training sample or patient, and "
        f"{np.sum(copied):,} with nearly the same values as one."
    )
    return seen, [Note("validation.overlap", "change", fact)]


def _in_training(codes: Strata, sides: Strata) -> Mask:
    return np.asarray((sides == 1) & np.isin(codes, codes[sides == 0]))


def _id_columns(data: Dataset) -> list[Levels]:
    names = [name for name in data.named("id", "patient", "group") if name not in data.excluded]
    return [column for name in names if (column := Levels.of(data.obs, name)).count > 2]


def _may_coincide(own: pl.Series, other: pl.Series) -> bool:
    """Whether two studies could give different people the same ids."""
    are_short_numbers = all(each.str.contains(r"^\d{1,4}$").all() for each in (own, other))
    return are_short_numbers or (are_serial(own) and are_serial(other))


def _kinds(training: Dataset, new: Dataset, sides: Strata) -> Strata:
    """Tables that are both sorted by class have like samples under the same numbers."""
    targets = [
        data.obs[names[0]].cast(pl.String).alias("").fill_null("")
        for data in (training, new)
        if (names := data.named("target"))
    ]
    if len(targets) < 2 or targets[1].n_unique() > _MOST_CLASSES:
        return sides
    return codes_of(sides, level_codes(pl.concat(targets)))


def _are_alike(ids: Levels, sides: Strata, kinds: Strata, profiles: Profiles) -> bool:
    first, second = ids.pairs()
    across = sides[first] != sides[second]
    likeness = profiles.likeness(first[across], second[across], kinds, ids.codes)
    return likeness.z >= ALIKE and likeness.excess >= 0.5
