"""Whether a target that would be taken for an amount is a follow-up time."""

import re

import numpy as np
import polars as pl

from polars_tsp._core.options import Options
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.survival.columns import cells_named, described
from polars_tsp.data.survival.status import is_flag, is_worded, names_censoring, status_levels
from polars_tsp.data.vocabulary import are_clinical, names_a_time, names_an_event
from polars_tsp.data.words import as_labels

_ENOUGH = 4
_TIMES = ("t", "duration", "tte", "t2e", "fu")  # As textbooks and lifelines call it.
_SPREAD = 0.4  # Of the mean. Ages and most measurements vary less.
_MOST_STATUSES = 5
_STANDARD_ERRORS = 2.58


def likely_status(data: Dataset, target: str, asked: Options) -> str | None:
    """The column that says how each time ended, if enough signs agree. No one of them settles it.

    A name like a time's or a status's counts 2, as do cells such as Dead and Alive, and a last
    day of follow-up that only one status reaches. Each of these counts 1: times spread as waiting
    times are, shorter times for status 1, its place right after the target, and there being no
    other column that could be a status.
    """
    column = cells_named(data, target, "target")
    if not column.dtype.is_numeric() or column.n_unique() <= 3:
        return None
    times = column.cast(pl.Float64).to_numpy()
    known = times[np.isfinite(times)]
    is_named = names_a_time(target) or target.lower() in _TIMES
    if not known.size or (not is_named and (known.min() < 0 or are_clinical([target])[0])):
        return None
    is_spread = known.std() > _SPREAD * known.mean() and 3 * len(np.unique(known)) > len(known)
    if not (is_named or is_spread):
        return None
    given = [getattr(asked, option, None) for option in ("strata", "covariates")]
    design = {n for each in given if isinstance(each, tuple) for n in each}
    design |= {each for each in given if isinstance(each, str)}
    columns = [*data.obs.columns, *data.annotations.columns]
    beside = columns[columns.index(target) + 1 :][:1] if is_spread else []
    beside += data.annotations.columns if is_spread and data.annotations.width == 1 else []
    found = {}
    for name, cells in described(data, target):
        if name not in design and (signs := _signs(name, cells, times)) is not None:
            found[name] = signs + (name in beside)
    own = 2 * is_named + is_spread + (len(found) == 1)
    likely = [name for name, signs in found.items() if own + signs >= _ENOUGH]
    return max(likely, key=lambda name: (_shared_words(name, target), found[name]), default=None)


def _signs(name: str, cells: pl.Series, times: np.ndarray) -> int | None:
    """None for a column that can be no status."""
    if cells.head(20).n_unique() > 2 * _MOST_STATUSES or cells.n_unique() > 2 * _MOST_STATUSES:
        return None
    levels, is_named = status_levels(cells), names_an_event(name) or bool(names_censoring(name))
    if not 2 <= len(levels) <= _MOST_STATUSES:
        return None
    is_said = is_worded(levels)
    is_coded = is_flag(levels) or (is_named and all(map(str.isdecimal, levels)))
    if not is_said and (not is_coded or (not is_named and are_clinical([name])[0])):
        return None
    text = as_labels(cells.cast(pl.String))
    rows = text.is_not_null().to_numpy() & np.isfinite(times)
    if not rows.any():
        return None
    times, status = times[rows], text.to_numpy()[rows]
    last = status[times == times.max()]
    side = status == last[0]
    is_cut_off = (last == last[0]).all() and side.mean() ** (len(last) - 1) < 0.05
    return (
        2 * (is_named or is_said)
        + 2 * bool(is_cut_off)
        + _are_shorter(times, status == max(status))
    )


def _are_shorter(times: np.ndarray, side: np.ndarray) -> bool:
    """By the rank-sum test, at 0.5%."""
    ranks, n, size = pl.Series(times).rank().to_numpy(), len(times), side.sum()
    excess = ranks[side].sum() - size * (n + 1) / 2
    return bool(-excess > _STANDARD_ERRORS * np.sqrt(size * (n - size) * (n + 1) / 12))


def _shared_words(a: str, b: str) -> int:
    ours, theirs = (set(re.findall("[a-z]+", name.lower())) for name in (a, b))
    return len(ours & theirs)
