"""Follow-up times, and whether each ended in an event."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.notes import Note
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.options import EventColumns
from polars_tsp.data.survival.columns import cells_named, set_aside, with_column
from polars_tsp.data.survival.lookalike import likely_status
from polars_tsp.data.survival.status import advice_for, read_status, recoded_name
from polars_tsp.data.survival.times import are_missing, with_last_follow_up
from polars_tsp.study.options import DesignedRoles
from polars_tsp.study.outcomes import Outcome, Survival

Asked = TypeVar("Asked", bound=EventColumns)


def read_follow_up(
    data: Dataset, target: str | pl.Expr, asked: Asked
) -> tuple[Dataset, Asked, list[Note]]:
    """A table without roles, with one column of times and one of events, and options to match."""
    if asked.event is None:
        for option in ("event_value", "last_follow_up"):
            if getattr(asked, option) is not None:
                raise OptionError(f"{ref(option)} needs {ref('event')}, the column of statuses.")
        return data, asked, []
    status = cells_named(data, asked.event, "censored" if asked.censored else "event")
    if asked.event == (target if isinstance(target, str) else None):
        return data, asked, []  # Refused as the roles are given.
    events, notes = read_status(status, asked.event, asked), list[Note]()
    if isinstance(target, str):
        data, notes = with_last_follow_up(data, target, asked)
        _require_both_statuses(data, target, asked, events)
    name = asked.event
    if asked.censored is not None or asked.event_value is not None:
        name = recoded_name(asked)
        data = set_aside(set_aside(data, status.alias(asked.event)), events.alias(name))
    elif events.null_count() > status.null_count():
        data = with_column(data, events.alias(name))  # So that "Unknown" is left out as missing.
    plain = replace(asked, event=name, censored=None, event_value=None, last_follow_up=None)
    return data, plain, notes


def _require_both_statuses(
    data: Dataset, target: str, asked: EventColumns, events: pl.Series
) -> None:
    """Rows with a gap are left out, which must not take one status with it."""
    columns = [(target, "target")]
    for option in ("strata", "covariates", "groups"):
        given = getattr(asked, option, None)
        names = [given] if isinstance(given, str) else given if isinstance(given, tuple) else ()
        columns += [(name, option) for name in names]
    kept = events.is_not_null()
    for name, option in columns:
        kept = kept & ~are_missing(cells_named(data, name, option))
        for status, who in ((False, "censored"), (True, "with an event")):
            own = (events == status).fill_null(False)
            ours, theirs = kept.filter(own), kept.filter(~own & events.is_not_null())
            is_lopsided = option == "target" and 2 * ours.sum() < ours.len() and theirs.all()
            if ours.len() and theirs.any() and (is_lopsided or not ours.any()):
                remedy = (
                    f"Give the column with their time as {ref('last_follow_up')}"
                    if option == "target"
                    else f"Fill it in, or take it out of {ref(option)}"
                )
                raise InputError(
                    f"{name!r} is empty for {ours.len() - ours.sum():,} of the "
                    f"{counted(ours.len(), 'sample')} {who}, and leaving them out would bias "
                    f"every result. {remedy}."
                )


def task_for(data: Dataset, roles: DesignedRoles) -> str | None:
    """How to read the target's values. Times are never taken for amounts without being asked."""
    if roles.event is not None:
        if roles.task == "classification":
            raise OptionError(f"With {ref('event')} the target is a time. Drop {ref('task')}.")
        return "regression"
    name = roles.target
    if roles.task is None and isinstance(name, str) and (other := likely_status(data, name, roles)):
        raise InputError(
            f"The target {name!r} looks like a follow-up time, with {other!r} as its status. To "
            f"allow for censoring, pass {advice_for(cells_named(data, other, 'event'), other)}. "
            f"If it is an amount, pass {ref('task', 'regression')}."
        )
    return roles.task


def with_events(target: Outcome, column: pl.Series, name: str) -> Outcome:
    """The survival target of some times and their events, with none missing."""
    events = read_status(column, name)
    if not events.any():
        raise InputError(f"There are no events: every time is censored in {name!r}. Check it.")
    if (negative := target.values[target.values < 0]).size:
        raise InputError(
            f"The follow-up time {target.name!r} is negative in {negative.size:,} of "
            f"{len(target.values):,} rows, such as {negative[0]:g}. Fix or drop them."
        )
    return Survival(target.name, target.values, events=np.array(events), event=name)
