"""Columns that name the patient or animal behind several samples, whatever they are called."""

from dataclasses import dataclass

import numpy as np

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note
from polars_tsp.data.vocabulary import names_a_kind
from polars_tsp.stats.arrays import Strata, codes_of, varies_within
from polars_tsp.stats.design import Design
from polars_tsp.study.related.levels import Levels, are_serial
from polars_tsp.study.related.profiles import Likeness, Profiles, Rows

ALIKE = 3.0
"""The z-score from which samples are more alike than their controls."""

_LIKELY = 2.0  # Enough where other signs point the same way.
_LEAST_IDS, _LEAST_LEVELS, _MANY_LEVELS = 4, 6, 10
_LEAST_PAIRS, _MOST_COHORTS = 8, 20
_LEAST_EXCESS = 0.5
_LARGE, _POOLS = 20, 6
_TELLING_FEATURES = 20
_ANSWERS = {"0", "1", "true", "false", "yes", "no"}


@dataclass(frozen=True)
class Samples:
    """What a column is judged by."""

    profiles: Profiles
    design: Design
    categories: Strata
    """Each row's class, or its bin of the target."""
    outcomes: Strata
    """Equal where the target is."""

    def likeness(self, column: Levels, pairs: tuple[Rows, Rows]) -> Likeness:
        """Against other samples of the same class and stratum, unless the strata are tiny."""
        kinds = codes_of(self.categories, self.design.strata, column.cohorts)
        if np.median(np.bincount(kinds)[kinds]) < 3:
            kinds = self.categories
        return self.profiles.likeness(*pairs, kinds, column.codes)


def names_several_people(column: Levels) -> bool:
    """Unlike a column that says who is a patient."""
    return not set(column.labels.drop_nulls().str.to_lowercase()) <= _ANSWERS


def could_be_ids(column: Levels, samples: Samples) -> bool:
    """A first look, which spares most columns the rest."""
    if column.count < _LEAST_IDS or names_a_kind(column.name):
        return False
    if column.mean_size >= _LARGE:
        return True
    in_turn = np.arange(len(column.codes), dtype=np.int32)  # Keeps a cohort's rows together.
    return samples.likeness(column, column.pairs(by=in_turn)).z >= _LIKELY


def holds_subjects(column: Levels, samples: Samples, groups: Strata, copies: Strata) -> bool:
    """Whether it has many levels, whose samples are alike for no reason that is known already."""
    if not _has_many_levels(column, samples, groups):
        return False
    if column.mean_size >= _LARGE:
        column, samples = _pooled(column, samples, groups)
        groups = copies = codes_of(np.arange(len(column.codes)))
    first, second = column.pairs()
    new = groups[first] != groups[second]
    # Copies share their age too, which must not pass for an id on their account.
    if np.sum(beyond := new & (copies[first] != copies[second])) >= _LEAST_PAIRS:
        new = beyond
    likeness = samples.likeness(column, (first[new], second[new]))
    # The more samples a subject has, the less likeness it takes to mislead.
    if likeness.z < ALIKE or likeness.excess < _LEAST_EXCESS / column.mean_size:
        return False
    # Samples of nearly the same age are alike too, but those of the next patient are not.
    if column.is_number:
        near = samples.likeness(column, column.pairs_of_next_values())
        return likeness.z_above(near) >= _LIKELY and near.excess < likeness.excess / 2
    return True


def _pooled(column: Levels, samples: Samples, groups: Strata) -> tuple[Levels, Samples]:
    """With each level as a few means, which show a likeness too faint to see in single cells."""
    lots = np.random.default_rng(0).integers(_POOLS, size=groups.max() + 1)[groups]
    pools = codes_of(column.codes, lots, samples.categories, samples.design.strata)
    rows = np.unique(pools, return_index=True)[1]
    profiles, design = samples.profiles.pooled(pools), samples.design.take(rows)
    means = Samples(profiles, design, samples.categories[rows], samples.outcomes[rows])
    return column.take(rows), means


def _has_many_levels(column: Levels, samples: Samples, groups: Strata) -> bool:
    """Subtypes, cell types and cohorts are few and large, and often fill a class."""
    if column.count < _LEAST_LEVELS:
        return False
    sizes, classes = np.bincount(column.codes)[column.codes], samples.categories
    if sizes.max() > max(len(sizes) / 4, np.bincount(groups).max()):
        return False
    if column.count >= _MANY_LEVELS and column.count**2 >= column.present.sum():
        return True
    pure = ~varies_within(column.codes, samples.outcomes)
    fills_class = (2 * sizes > np.bincount(classes)[classes]) & pure
    return bool(pure[sizes > 1].mean() >= 0.8 and fills_class.mean() < 0.1)


def by_cohort(
    column: Levels, samples: Samples, others: list[Levels], *, is_named: bool
) -> tuple[Levels, list[Note]]:
    """The column with its ids told apart by cohort, if they restart in each."""
    strata = listing(samples.design.terms.strata)
    cohorts = {strata: samples.design.strata} | {
        repr(each.name): each.codes
        for each in others
        if each.count < min(column.count, _MOST_COHORTS)
    }
    for name, codes in cohorts.items():
        if varies_within(column.codes, codes).mean() < 0.5:
            continue
        first, second = column.pairs(by=codes)
        across = codes[first] != codes[second]
        shared = samples.likeness(split := column.within(codes), (first[across], second[across]))
        inside = samples.likeness(split, (first[~across], second[~across]))
        if shared.z >= _LIKELY and shared.excess >= inside.excess / 2:
            continue
        margin = _LIKELY if is_named else 1  # The name speaks for one person.
        if inside.z >= ALIKE and inside.z_above(shared) >= margin and shared.z < ALIKE:
            return split, [_restarted(column, name)]
        if is_named and name == strata and _each_counts_from_one(column, codes):
            if samples.profiles.vectors.shape[1] < _TELLING_FEATURES:
                raise InputError(
                    f"Each stratum of {name} has the same values of {column.name!r}, and the "
                    "features are too few to tell whether these are the same people. If they are, "
                    f"name {column.name!r} in {ref('groups')}. If the ids restart, make them "
                    f"unique or, with one sample a person, name it in {ref('exclude')}."
                )
            return split, [_restarted(column, name)]
    return column, []


def _each_counts_from_one(column: Levels, cohorts: Strata) -> bool:
    return all(are_serial(column.labels.filter(cohorts == code)) for code in np.unique(cohorts))


def _restarted(column: Levels, cohorts: str) -> Note:
    return Note(
        "groups.restarting",
        "change",
        f"The ids in {column.name!r} were taken to restart in each level of {cohorts}, as samples "
        "that share an id across levels are no more alike than others.",
        f"If they are the same people, name {column.name!r} in {ref('groups')}.",
    )
