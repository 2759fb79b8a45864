"""Follow-up times, and whether each ended in an event."""

import numpy as np
import polars as pl

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.data.frames import cells_of, is_scalar
from polars_tsp.data.vocabulary import names_a_time, names_an_event
from polars_tsp.data.words import as_labels
from polars_tsp.study.options import DesignedRoles
from polars_tsp.study.outcomes import Outcome, Survival

_EVENTS = {
    **dict.fromkeys(("1", "true", "yes", "event", "dead", "deceased", "died", "death"), True),
    **dict.fromkeys(("0", "false", "no", "censored", "alive", "living"), False),
}


def task_for(table: pl.DataFrame, roles: DesignedRoles) -> str | None:
    """How to read the target's values. Times are never taken for amounts without being asked."""
    if roles.event is not None:
        if roles.task == "classification":
            raise OptionError(f"With {ref('event')} the target is a time. Drop {ref('task')}.")
        return "regression"
    name = roles.target
    if roles.task is None and isinstance(name, str) and _is_time(table, name):
        for other in table.columns:
            if other != name and names_an_event(other) and _holds_events(table, other):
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


def _is_time(table: pl.DataFrame, name: str) -> bool:
    if not (names_a_time(name) and name in table.columns):
        return False
    return cells_of(table, name).dtype.is_numeric() and cells_of(table, name).n_unique() > 3


def _holds_events(table: pl.DataFrame, name: str) -> bool:
    column = cells_of(table, name)
    if not is_scalar(column.dtype):
        return False
    events = _events(as_labels(column.cast(pl.String)).drop_nulls())
    return not events.has_nulls() and events.n_unique() == 2
