"""A follow-up time in two columns: that of the event, and that of the last contact."""

import re

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import level_codes
from polars_tsp.data.options import EventColumns
from polars_tsp.data.survival.columns import cells_named, described, set_aside, with_column
from polars_tsp.data.vocabulary import names_a_time
from polars_tsp.data.words import as_labels, text_as_numbers

_MANY_GAPS, _NEARLY_ALL = 0.2, 0.8
_UNIT = re.compile("day|week|month|year", re.IGNORECASE)
_LAST_CONTACT = re.compile(r"follow|contact|censor|last.?(seen|known.?alive)", re.IGNORECASE)


def are_missing(column: pl.Series) -> pl.Series:
    return as_labels(column.cast(pl.String)).is_null()


def with_last_follow_up(
    data: Dataset, target: str, asked: EventColumns
) -> tuple[Dataset, list[Note]]:
    """With the target's gaps filled from the column that is named, or that alone completes it."""
    times, second = _times(cells_named(data, target, "target")), asked.last_follow_up
    if times is None or asked.event is None or (second is None and not times.has_nulls()):
        return data, []
    status = level_codes(cells_named(data, asked.event, "event").cast(pl.String).fill_null(""))
    second = second or _completing(data, target, times, status, asked.event)
    if second is None:
        return data, []
    given = cells_named(data, second, "last_follow_up")
    if (others := _times(given)) is None:
        raise InputError(f"{second!r} (given as {ref('last_follow_up')}) must hold only numbers.")
    if _differ_in_unit(target, second):
        raise InputError(f"{target!r} and {second!r} are in different units. Convert one.")
    # Those with an event may have an earlier visit too, whichever column was named first.
    is_of_event = _filled(others, status).min() < _filled(times, status).min()
    goes_first = is_of_event and (others > times).sum() > (others < times).sum()
    merged = others.fill_null(times) if goes_first else times.fill_null(others)
    data = set_aside(with_column(data, merged.alias(target)), given.alias(second))
    if not (taken := int(merged.ne_missing(times).sum())):
        return data, []
    fact = f"Took the time of {counted(taken, 'sample')} from {second!r}, not from {target!r}."
    return data, [warning("survival.two_times", fact, level="change")]


def _completing(
    data: Dataset, target: str, times: pl.Series, status: np.ndarray, event: str
) -> str | None:
    """The one column with the times that a status lacks, told by its gaps or else by its name."""
    filled = _filled(times, status)
    if filled.max() - filled.min() < _MANY_GAPS:
        return None
    lacking = times.is_null().to_numpy() & (filled[status] < 1 - _MANY_GAPS / 2)
    signs = {}
    for name, column in described(data, target):
        others = None if name == event or _differ_in_unit(name, target) else _times(column)
        if others is None or not _are_alike(others, times):
            continue
        if others.is_not_null().to_numpy()[lacking].mean() >= _NEARLY_ALL:
            own = _filled(others, status)
            mirrors = own[filled.argmin()] - own[filled.argmax()] >= _MANY_GAPS
            signs[name] = names_a_time(name) + 2 * (bool(_LAST_CONTACT.search(name)) + mirrors)
    best = [name for name, count in signs.items() if count == max(2, *signs.values())]
    return best[0] if len(best) == 1 else None


def _are_alike(a: pl.Series, b: pl.Series) -> bool:
    """Whether both could be waiting times in one unit, as an age or a year could not."""
    ours, theirs = (column.drop_nulls().to_numpy() for column in (a, b))
    if not (ours.size and theirs.size) or (len(ours) > 5 and ours.std() < ours.mean() / 4):
        return False
    return bool(theirs.mean() / 10 < ours.mean() < 10 * theirs.mean())


def _filled(times: pl.Series, status: np.ndarray) -> np.ndarray:
    """The share of each status that has a time. A rare status counts as an average one."""
    present, sizes = times.is_not_null().to_numpy(), np.bincount(status)
    is_rare = (sizes < len(status) / 20) & (len(sizes) > 2)
    return np.where(is_rare, present.mean(), np.bincount(status, present) / sizes)


def _times(column: pl.Series) -> pl.Series | None:
    """None unless all that it holds are numbers."""
    if column.dtype.is_numeric():
        return column.fill_nan(None) if column.dtype.is_float() else column.cast(pl.Float64)
    if column.dtype == pl.Duration:
        return None
    text = as_labels(column.cast(pl.String))
    numbers = text_as_numbers(text)
    return numbers if numbers.count() == text.count() else None


def _differ_in_unit(a: str, b: str) -> bool:
    return len({unit[0].lower() for name in (a, b) if (unit := _UNIT.search(name))}) > 1
