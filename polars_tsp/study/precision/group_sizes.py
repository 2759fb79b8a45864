"""Groups that are larger for some values of the target. A group's mean is then steadier."""

from dataclasses import replace

import numpy as np

from polars_tsp._core.notes import Note
from polars_tsp.stats.arrays import varies_within
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.depth.downsampling import matched_totals
from polars_tsp.study.precision.comparison import DIFFERS, by_level, extremes, pooled_strata
from polars_tsp.study.reading import Study
from polars_tsp.study.subsample import random_places

_LEAST_GAP = 0.05
"""In the variance of a group's mean, where that of one sample is 1."""


def level_group_sizes(study: Study) -> Study:
    """With groups of like sizes for each value of the target. The seed draws their samples."""
    groups = study.design.groups
    # A group in which the target varies is compared within itself.
    firsts = np.unique(groups, return_index=True)[1]
    firsts = firsts[~varies_within(groups, study.outcome.codes())[firsts]]
    sizes, outcome = np.bincount(groups), study.outcome.take(firsts)
    given = sizes[groups[firsts]].astype(np.float64)
    if len(np.unique(given)) < 2 or not outcome.codes().any():
        return study
    test = by_level(AssociationTest.of(outcome, study.design.take(firsts)))
    if np.ptp(test.means(1 / given)) < _LEAST_GAP or not test.is_associated(given, DIFFERS):
        return study
    random = np.random.default_rng(study.seed % 2**32)
    # Groups of one size take their quantiles in a random order, or all would be cut alike.
    untied = given + random.uniform(0, 0.01, len(given))
    matched = matched_totals(untied, test.levels, pooled_strata(test.projection.strata))
    sizes[groups[firsts]] = np.rint(matched)
    rows = np.flatnonzero(random_places(groups, random) < sizes[groups])
    if len(rows) == len(groups):
        return study
    fact = (
        f"The size of the groups differs with {outcome.name!r}: "
        f"{extremes(test, given, 'a group has {} samples', '.1f')}. To even that out, "
        f"{len(rows):,} of the {len(groups):,} samples were drawn at random, some from every group."
    )
    note = Note("precision.group_sizes", "change", fact)
    return replace(study.take(rows), notes=(*study.notes, note))
