"""Columns that are unlike the measurements in several ways. No one way is proof."""

import numpy as np

from polars_tsp.data.frames import are_whole
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.vocabulary import are_clinical, names_a_time, names_an_event
from polars_tsp.stats.arrays import Mask, Reals, finite
from polars_tsp.study.metadata.names import Spelling
from polars_tsp.study.metadata.values import are_determined, are_rising, whole_among_fractions
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.subsample import WIDE, some_rows, spread

_MOST_ROWS = 128
_FEW_COLUMNS = 5
_PANEL = 30
_MOST_LOG_SPREAD = 3


def unlike_measurements(X: FeatureMatrix, outcome: Outcome) -> dict[str, str]:
    """The columns on which the signs agree → those signs, in words."""
    n_columns, spelling = X.shape[1], Spelling.of(X.names)
    categories = outcome.categories()[0]
    rows = np.argsort(categories, kind="stable")[spread(len(categories), _MOST_ROWS)]
    values = finite(some_rows(X, rows))
    # Within classes, so that a gene does not stand out for telling them apart.
    steps = np.abs(np.diff(values, axis=0))[np.diff(categories[rows]) == 0]
    spreads, usual = _quantile(np.sort(steps, axis=0), 0.75), ~spelling.odd
    is_one_scale = _is_one_scale(spreads[usual])
    if not (n_columns >= WIDE or spelling.are_codes or is_one_scale):
        return {}  # Clinical variables, each of which is unlike the rest.

    known, whole, ordered = are_clinical(X.names), are_whole(values), np.sort(values, axis=0)
    scale = _far_above(spreads, usual) | (is_one_scale & _far_level(ordered, usual, 0.5))
    kind = whole_among_fractions(X, most=0.3) | (~whole & (np.sum(~whole) <= n_columns // 10))
    course = are_determined(X, outcome) | are_rising(X)
    place = _at_the_ends(spelling.odd | known | scale | kind)
    # A spelling that is strewn through the table is that of a second kind of gene.
    odd = spelling.odd & (known | (np.sum(spelling.odd & ~place & ~known) <= _FEW_COLUMNS))
    timed = np.zeros_like(known)
    for at in np.flatnonzero(odd):
        timed[at] = names_a_time(X.names[at]) or names_an_event(X.names[at])

    found = (odd | known) & (scale | kind | course)
    found |= odd & (known | timed)
    # Where each gene has a scale of its own, no column can stand out by it.
    found |= place & odd & (spelling.very_odd | (not is_one_scale))
    by_values = place & kind
    # Counts and intensities have a few giants, as their logarithms do not.
    if is_one_scale and whole.mean() < 0.5 and _are_like_logs(ordered[:, usual], spreads[usual]):
        alone = _stands_alone(spreads, usual) & _far_level(ordered, usual, 0.9)
        by_values |= alone & (place | (n_columns >= _PANEL))
    found |= by_values & ~spelling.numbered
    found &= np.fmax.reduce(values) > np.fmin.reduce(values)
    signs = {
        "name": odd | known,
        "place": place,
        "scale": scale,
        "kind of number": kind,
        "order": course,
    }
    return {
        X.names[at]: "unlike the measurements: " + ", ".join(s for s in signs if signs[s][at])
        for at in np.flatnonzero(found)
    }


def _quantile(values: Reals, share: float) -> Reals:
    """Of each sorted column, without its missing values. numpy's own takes one column at a time."""
    if not len(values):
        return np.zeros(values.shape[1])
    places = (share * (np.sum(~np.isnan(values), axis=0) - 1).clip(0)).round().astype(np.intp)
    found = np.take_along_axis(values, places[None], axis=0)[0]
    return np.asarray(np.nan_to_num(found))


def _is_one_scale(spreads: Reals) -> bool:
    if not len(spreads):
        return False
    low, high = np.quantile(spreads, [0.2, 0.8])
    return bool(0 < high <= 3 * low)


def _are_like_logs(values: Reals, spreads: Reals) -> bool:
    """With small spreads, which do not grow with the level."""
    by_level = spreads[np.argsort(_quantile(values, 0.5), kind="stable")]
    low, high = (np.median(half) for half in np.array_split(by_level, 2))
    return bool(high <= min(_MOST_LOG_SPREAD, 1.4 * low))


def _far_above(spreads: Reals, usual: Mask) -> Mask:
    """The more the usual spreads differ, the further out a column must lie."""
    if not len(known := spreads[usual & (spreads > 0)]):
        return np.zeros_like(usual)
    low, high = np.quantile(known, [0.2, 0.8])
    return np.asarray(spreads > high * max(3, (high / low) ** 1.5))


def _far_level(values: Reals, usual: Mask, share: float) -> Mask:
    """Whether a quantile of each sorted column lies far outside the range of the usual values."""
    if not usual.any():
        return usual
    lower, own, upper = (_quantile(values, each) for each in (0.1, share, 0.9))
    low, high = np.quantile(lower[usual], 0.1), np.quantile(upper[usual], 0.9)
    return np.asarray((own > high + (high - low)) | (own < low - (high - low) / 2))


def _stands_alone(spreads: Reals, usual: Mask) -> Mask:
    """With a gap below it, and so not the tail of the measurements' own spreads."""
    ordinary = spreads <= 3 * np.quantile(spreads[usual], 0.8)
    return np.asarray(spreads > 3 * spreads[ordinary].max())


def _at_the_ends(suspect: Mask) -> Mask:
    """The suspects that no ordinary column parts from the start or the end, where the ids are."""
    leading, trailing = np.logical_and.accumulate(suspect), np.logical_and.accumulate(suspect[::-1])
    return np.asarray(leading | trailing[::-1])
