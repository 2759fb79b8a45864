"""Columns that both the target and the features follow: a batch, or else the biology."""

import numpy as np

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import ref
from polars_tsp._core.notes import Note
from polars_tsp.stats.arrays import codes_of, varies_within
from polars_tsp.study.related.levels import Levels
from polars_tsp.study.related.subjects import ALIKE, Samples

_FOLLOWS = 0.01
_LEAST_MEAN_SIZE, _MOST_NUMBERS = 4, 12


def note_batch(column: Levels, samples: Samples) -> list[Note]:
    """A note on the column, if it has few levels and may confound the target."""
    if column.mean_size < _LEAST_MEAN_SIZE or (column.is_number and column.count > _MOST_NUMBERS):
        return []
    if _p_of_target(column, samples) > _FOLLOWS:
        return []
    groups, (first, second) = samples.design.groups, column.pairs()
    apart = groups[first] != groups[second]
    if samples.likeness(column, (first[apart], second[apart])).z < ALIKE:
        return []
    strata = codes_of(samples.design.strata, column.codes)
    lost = int(np.sum(~varies_within(strata, samples.outcomes) | ~column.present))
    if lost == len(strata):
        advice = f"No level holds two values of the target, so {ref('strata')} cannot tell which."
    else:
        cost = f", and leave {counted(lost, 'sample')} with none to compare with" if lost else ""
        advice = (
            f"If it is a batch, name it in {ref('strata')}: that would compare samples only within "
            f"its levels{cost}."
        )
    fact = (
        f"Both the target and the features differ between the {column.count:,} levels of "
        f"{column.name!r}, so a finding may reflect that column, be it a batch or the biology."
    )
    return [Note("design.possible_batch", "warning", fact, advice)]


def _p_of_target(column: Levels, samples: Samples) -> float:
    """Pearson's test of the levels against the target's categories, within strata."""
    from scipy.special import chdtrc

    rows, design = column.present, samples.design
    codes = [codes_of(each[rows]) for each in (design.strata, column.codes, samples.categories)]
    seen = np.zeros([each.max() + 1 for each in codes])
    np.add.at(seen, tuple(codes), design.weights[rows])
    shares = seen.sum(axis=1, keepdims=True) / seen.sum(axis=(1, 2), keepdims=True)
    expected = (seen.sum(axis=2, keepdims=True) * shares).sum(axis=0)
    statistic = (np.square(seen.sum(axis=0) - expected) / expected.clip(1e-9)).sum()
    freedom = (expected.shape[0] - 1) * (expected.shape[1] - 1)
    return float(chdtrc(freedom, statistic)) if freedom else 1.0
