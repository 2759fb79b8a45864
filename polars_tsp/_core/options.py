"""Options, each declared once. Signatures, help, flags and workflow keys derive from the fields."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache, partial, wraps
from types import NoneType, UnionType
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, Union, cast, get_args, get_origin

from polars_tsp._core.checks import (
    did_you_mean,
    flag,
    listing,
    one_of,
    real_number,
    text,
    whole_number,
)
from polars_tsp._core.errors import OptionError

Value = TypeVar("Value")
Subject = TypeVar("Subject")
Result = TypeVar("Result")
Part = TypeVar("Part", bound="Options")
Arguments = ParamSpec("Arguments")

_by_class: Callable[[Value], Value] = cache  # type: ignore[assignment]
_CHECKS: dict[Any, Callable[..., Any]] = {
    bool: flag,
    int: whole_number,
    float: real_number,
    str: text,
}


def about(
    help: str, *, kind: Any = None, check: Callable[..., Any] | None = None, **bounds: Any
) -> dict[str, Any]:
    """The metadata of an option.

    Args:
        kind: Its type outside Python, such as `list[str]` or `Path`, if not its annotation.
        check: From its name and a value to the value to keep, if its kind does not say.
        bounds: Further arguments of the check, such as `least`.
    """
    return {"help": help, "kind": kind, "check": check, "bounds": bounds}


def option(default: Value, help: str, **details: Any) -> Value:
    """A field of an options class. A subclass may give it another default without the rest."""
    return field(default=default, metadata=about(help, **details))


@dataclass(frozen=True)
class Option:
    """What is declared of one option."""

    name: str
    kind: Any
    """bool, int, float, str, Path, a Literal, or a list of these."""
    default: Any
    """`dataclasses.MISSING` if it must be given."""
    help: str
    optional: bool
    """Whether None is allowed."""
    check: Callable[[str, Any], Any]


@dataclass(frozen=True)
class Options:
    """The base of all options classes, which compose by inheritance. Values are checked at once."""

    def __post_init__(self) -> None:
        for each in declared(type(self)):
            if (value := getattr(self, each.name)) is not None or not each.optional:
                vars(self)[each.name] = each.check(each.name, value)

    @classmethod
    def of_call(cls, subject: Any, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """The subject and options of a call. A subclass may let each complete the other."""
        return subject, cls(*args, **kwargs)

    def part(self, kind: type[Part], **changes: Any) -> Part:
        """The options that `kind` shares with these, as one of that kind."""
        shared = {f.name: getattr(self, f.name) for f in fields(kind) if f.name in vars(self)}
        return kind(**shared | changes)

    def as_dict(self) -> dict[str, Any]:
        """For a record of the run."""
        return {each.name: getattr(self, each.name) for each in declared(type(self))}

    def changed(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        return [o.name for o in declared(type(self)) if getattr(self, o.name) != o.default]


@_by_class
def declared(options: type) -> tuple[Option, ...]:
    """The options of a class, in the order of its signature."""
    described = {
        each.name: each.metadata
        for base in reversed(options.__mro__[:-1])
        for each in getattr(base, "__dataclass_fields__", {}).values()
        if each.metadata
    }
    return tuple(
        _describe(each.name, each.type, each.default, **described[each.name])
        for each in sorted(fields(options), key=lambda each: bool(each.kw_only))
        if each.name in described
    )


def _describe(
    name: str, annotation: Any, default: Any, help: str, kind: Any, check: Any, bounds: Any
) -> Option:
    kinds = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kind = kind or kinds[0]
    if check is None:
        is_choice = get_origin(kind) is Literal
        check = partial(one_of, choices=get_args(kind)) if is_choice else _CHECKS[kind]
    return Option(name, kind, default, help, NoneType in kinds, partial(check, **bounds))


def takes(
    options: Callable[Arguments, Part],
) -> Callable[
    [Callable[[Subject, Part], Result]], Callable[Concatenate[Subject, Arguments], Result]
]:
    """Turn `function(subject, options)` into one that takes the options as its arguments."""
    known = {each.name: each for each in declared(cast(Any, options))}

    def publish(function: Callable[[Subject, Part], Result]) -> Any:
        own = inspect.signature(function)
        first = next(iter(own.parameters.values()))

        @wraps(function)
        def public(*args: Any, **kwargs: Any) -> Result:
            if not args and first.name not in kwargs:
                raise TypeError(f"{function.__name__}() needs the argument {first.name!r}.")
            subject = args[0] if args else kwargs.pop(first.name)
            for name in sorted(kwargs.keys() - known):
                hint = did_you_mean(name, known) or f" The options are {listing(known, most=50)}."
                raise OptionError(f"There is no option {name!r}.{hint}")
            return function(*cast(Any, options).of_call(subject, *args[1:], **kwargs))

        parameters = [first, *inspect.signature(options).parameters.values()]
        vars(public)["__signature__"] = own.replace(parameters=parameters)
        public.__annotations__ = {each.name: each.annotation for each in parameters}
        public.__annotations__["return"] = own.return_annotation
        public.__doc__ = _with_arguments(inspect.getdoc(function) or "", list(known.values()))
        return public

    return publish


def _with_arguments(doc: str, options: list[Option]) -> str:
    prose, mark, example = doc.partition(">>>")
    lines = [
        textwrap.fill(f"{o.name}: {o.help}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for o in options
    ]
    return "\n".join([prose.rstrip(), "", "Args:", *lines, "", mark + example])
