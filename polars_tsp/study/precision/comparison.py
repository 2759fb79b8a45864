"""How well each value of the target is measured, and the samples among which that is levelled."""

from dataclasses import replace

import numpy as np

from polars_tsp.stats.arrays import Reals, Strata, codes_of, sum_by
from polars_tsp.study.association import AssociationTest

DIFFERS = 0.01
"""The p-value at which precision follows the target."""

_LEAST_STRATUM = 20


def by_level(test: AssociationTest) -> AssociationTest:
    """Also of each bin against the rest: precision at both ends of an amount does most harm."""
    if not test.is_binned:
        return test
    members = test.projection.apply(1.0 * (test.levels == np.unique(test.levels)[:, None]))
    lengths = np.maximum(np.linalg.norm(members, axis=1, keepdims=True), 1e-6)
    return replace(test, axes=np.vstack([test.axes, members / lengths]))


def level_means(values: Reals, levels: Strata) -> Reals:
    """Levels × columns, for rows × columns."""
    return np.asarray((sum_by(values.T, levels) / np.bincount(levels)).T)


def pooled_strata(strata: Strata) -> Strata:
    """The strata, with all those as one that are too small to compare their classes."""
    return codes_of(np.where(np.bincount(strata)[strata] >= _LEAST_STRATUM, strata, -1))


def extremes(test: AssociationTest, values: Reals, wording: str, form: str) -> str:
    """The highest and the lowest mean of a level, as a clause. `wording` has a place for one."""
    means = test.means(values)
    most, least = means.argmax(), means.argmin()
    return (
        f"on average {wording.format(format(means[most], form))} {test.places[most]}, "
        f"and {means[least]:{form}} {test.places[least]}"
    )
