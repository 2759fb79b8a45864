"""Lets several commands share flags, which typer would have each of them declare."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each dataclass parameter as its fields, and pass `command` the dataclass."""
    groups: dict[str, Any] = {}
    flags: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flags += inspect.signature(groups[name]).parameters.values()
        else:
            flags.append(parameter)

    @wraps(command)
    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{key: values.pop(key) for key in group.__dataclass_fields__})
        command(**values)

    flags = [flag.replace(kind=inspect.Parameter.KEYWORD_ONLY) for flag in flags]
    vars(flat)["__signature__"] = inspect.Signature(flags)
    flat.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return flat
