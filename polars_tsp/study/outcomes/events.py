"""Follow-up times, and whether each ended in an event."""

import re

import numpy as np
import polars as pl

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.data.frames import cells_of
from polars_tsp.data.options import DesignedRoles, Task
from polars_tsp.data.words import as_labels
from polars_tsp.study.outcomes import Outcome, Survival

_EVENTS = {
    **dict.fromkeys(("1", "true", "yes", "event", "dead", "deceased", "died", "death"), True),
    **dict.fromkeys(("0", "false", "no", "censored", "alive", "living"), False),
}
_ENDPOINTS = "os|pfs|pfi|dfs|dfi|dss|rfs|efs|dmfs|mfs"
_TIME_NAME = re.compile(
    r"(?!.*\b(age|birth)\b)"
    rf".*(time|surviv|follow ?up|\b(days?|weeks?|months?|years?|{_ENDPOINTS})\b)"
)
_EVENT_NAME = re.compile(
    rf".*(event|censor|cens\b|dead|death|died|deceased|vital|fustat|relaps|recur|metasta|progress"
    rf"|surviv|\b({_ENDPOINTS})\b)|status$"
)


def task_for(table: pl.DataFrame, roles: DesignedRoles) -> Task | None:
    """How to read the target's values. Times are never taken for amounts without being asked."""
    if roles.event is not None:
        if roles.task == "classification":
            raise OptionError(f"With {ref('event')} the target is a time. Drop {ref('task')}.")
        return "regression"
    name = roles.target
    if roles.task is None and isinstance(name, str) and _is_time(table, name):
        for other in table.columns:
            if other != name and _EVENT_NAME.match(_words(other)) and _holds_events(table, other):
                raise InputError(
                    f"The target {name!r} looks like a follow-up time, with {other!r} as its "
                    f"event. Pass {ref('event', other)} to allow for censoring, or "
                    f"{ref('task', 'regression')} if it is an amount."
                )
    return roles.task


def with_events(target: Outcome, column: pl.Series, name: str) -> Outcome:
    """The survival target of some times and their events, with none missing."""
    events = _events(column)
    if unknown := column.filter(events.is_null()).unique(maintain_order=True).to_list():
        raise InputError(
            f"The event column {name!r} holds {listing(unknown)}. Give 1, true or Dead for an "
            "event, and 0, false or Alive for a censored time."
        )
    if not events.any():
        raise InputError(f"There are no events: every time is censored in {name!r}. Check it.")
    if (negative := target.values[target.values < 0]).size:
        raise InputError(
            f"The follow-up time {target.name!r} is negative in {negative.size:,} of "
            f"{len(target.values):,} rows, such as {negative[0]:g}. Fix or drop them."
        )
    return Survival(target.name, target.values, events=np.array(events), event=name)


def _events(column: pl.Series) -> pl.Series:
    """Null where a cell tells neither. cBioPortal writes `1:DECEASED`."""
    words = column.cast(pl.String).str.strip_chars().str.to_lowercase()
    words = words.str.replace(r"^([01])(\.0+|\s*:.*)$", "$1")
    return words.replace_strict(_EVENTS, default=None, return_dtype=pl.Boolean)


def _words(name: str) -> str:
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z0-9]+(?![a-z])", name)).lower()


def _is_time(table: pl.DataFrame, name: str) -> bool:
    if not (_TIME_NAME.match(_words(name)) and name in table.columns):
        return False
    return cells_of(table, name).dtype.is_numeric() and cells_of(table, name).n_unique() > 3


def _holds_events(table: pl.DataFrame, name: str) -> bool:
    column = cells_of(table, name)
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return False
    events = _events(as_labels(column.cast(pl.String)).drop_nulls())
    return not events.has_nulls() and events.n_unique() == 2
