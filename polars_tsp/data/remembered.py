"""Frames that remember their columns' roles, from one step of a chain to the next."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, TypeVar, cast

import polars as pl
import polars.selectors as cs

from polars_tsp.data.columns import column_names, listed_names
from polars_tsp.data.frames import Frame, schema_of

SomeFrame = TypeVar("SomeFrame", bound=Frame)

OUTCOME_OPTIONS = ("target", "event", "censored", "event_value", "last_follow_up", "task")
DESIGN_OPTIONS = ("strata", "covariates", "groups")
_VALUE_OPTIONS = ("event_value", "task")


@dataclass(frozen=True)
class RememberedRoles:
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those of the outcome and the design, with columns by name."""
    columns: tuple[str, ...] = ()
    """All that are no features, also those that are only carried along."""
    is_negated: bool = False
    """Whether the reader has negated its qPCR cycles."""

    def renamed(self, new: Mapping[str, str]) -> "RememberedRoles":
        def spelt(given: Any) -> Any:
            return new.get(given, given) if isinstance(given, str) else tuple(map(spelt, given))

        options = {o: v if o in _VALUE_OPTIONS else spelt(v) for o, v in self.options.items()}
        return replace(self, options=options, columns=spelt(self.columns))


class _Remembering:
    """polars has no place for metadata, so each method that returns a frame hands the roles on."""

    _roles = RememberedRoles()

    def __init_subclass__(cls) -> None:
        for name, method in vars(cls.__bases__[-1]).items():
            if inspect.isfunction(method) and (name[0] != "_" or name == "__getitem__"):
                setattr(cls, name, _handing_on(method))

    def __reduce__(self) -> tuple[Any, ...]:
        return remember, (plain(cast(Frame, self)), self._roles)


def _handing_on(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def handing_on(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        if result is self or not isinstance(result, Frame):
            return result
        roles = self._roles
        if method.__name__ == "rename":
            roles = roles.renamed(dict(zip(schema_of(self), schema_of(result), strict=False)))
        return remember(result, roles)

    return handing_on


class DataFrameWithRoles(_Remembering, pl.DataFrame):
    pass


class LazyFrameWithRoles(_Remembering, pl.LazyFrame):
    pass


def roles_of(source: object) -> RememberedRoles:
    return source._roles if isinstance(source, _Remembering) else RememberedRoles()


def remember(frame: SomeFrame, roles: RememberedRoles) -> SomeFrame:
    """The same table, with these roles."""
    if not (roles.columns or roles.is_negated):
        return plain(frame)
    kind = LazyFrameWithRoles if isinstance(frame, pl.LazyFrame) else DataFrameWithRoles
    copy = _copy_as(kind, frame)
    copy._roles = roles
    return cast(SomeFrame, copy)


def plain(frame: SomeFrame) -> SomeFrame:
    """The same table, without roles."""
    if not isinstance(frame, _Remembering):
        return frame
    return cast(SomeFrame, _copy_as(type(frame).__bases__[-1], frame))


def _copy_as(kind: type, frame: Any) -> Any:
    copy = (pl.LazyFrame if isinstance(frame, pl.LazyFrame) else pl.DataFrame).clone(frame)
    copy.__class__ = kind
    return copy


def with_remembered(
    frame: Frame, roles: RememberedRoles, arguments: Mapping[str, Any], known: set[str]
) -> dict[str, Any]:
    """The arguments of a call whose options are `known`, completed by the roles. Its own win."""
    given, own = dict(arguments), roles.options
    present = set(frame.collect_schema() if isinstance(frame, pl.LazyFrame) else frame.columns)
    target = given.get("target", own.get("target"))
    if isinstance(target, str) and target == own.get("target"):
        has_own_status = "event" in given or "censored" in given
        offered = ("target",) if has_own_status else OUTCOME_OPTIONS
        given = {name: own[name] for name in offered if name in own and name in known} | given
        if "event" in own and "event" not in known and "task" in known:
            given.setdefault("task", "regression")
    used = set(target.meta.root_names() if isinstance(target, pl.Expr) else ())
    for option in (*OUTCOME_OPTIONS, *DESIGN_OPTIONS, "features", "exclude"):
        if isinstance(value := given.get(option), pl.Expr) and option != "target":
            used.update(
                () if option == "features" else column_names(schema_of(frame), value, option)
            )
        elif option not in _VALUE_OPTIONS:
            used |= listed_names(value)
    for option in DESIGN_OPTIONS:
        names = [n for n in column_list(own.get(option)) if n in present and n not in used]
        if names and option in known and option not in given:
            given[option] = names[0] if option == "groups" else names
            used.update(names)
    if not (others := [name for name in roles.columns if name in present and name not in used]):
        return given
    # Names are quicker than a selector, but an excluded column could not be found to hold groups.
    place = "keep" if "keep" in known else None if "groups" in known else "exclude"
    if place and given.get(place) is None and given.get("features") is None:
        return given | {place: others}
    return given | {"features": _without(frame, given.get("features"), others)}


def column_list(given: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given or ()


def _without(frame: Frame, features: Any, others: list[str]) -> Any:
    """Only a column that is listed by name can give up its role and be a feature."""
    if isinstance(features, list | tuple):
        return [_without(frame, each, others) for each in features]
    if features is not None and not isinstance(features, pl.Expr):
        return features
    unwanted = cs.matches(f"^(?:{'|'.join(map(pl.escape_regex, others))})$")
    if features is None:
        return ~unwanted
    column_names(schema_of(frame), features, "features")  # It refuses what is no selector.
    return features.meta.as_selector() - unwanted
