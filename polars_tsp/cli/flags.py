"""Flags, from the library's options classes."""

import inspect
import shlex
from collections.abc import Callable
from dataclasses import MISSING
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer
from typer.core import TyperCommand

from polars_tsp._core.errors import Mention
from polars_tsp._core.options import Option, Options
from polars_tsp.pipeline.values import (
    REPEATABLE,
    build,
    item_kind,
    merged,
    split_names,
    split_paths,
    within_cohorts,
)

_METAVARS = {int: "N", float: "X", str: "TEXT", Path: "FILE"}


def flag(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


TablePath: TypeAlias = Annotated[
    str, typer.Argument(metavar="TABLE", help="CSV, TSV, GCT, Parquet, xlsx, h5ad and more.")
]
TablePaths: TypeAlias = Annotated[
    list[str],
    typer.Argument(
        metavar="TABLE...",
        help="CSV, TSV, GCT, Parquet, xlsx, h5ad and more. Several are the cohorts of one study.",
    ),
]
OutFile: TypeAlias = Annotated[
    str | None, flag("A .tsv, .csv, .parquet or .arrow file. By default, standard output.", "FILE")
]
OutFolder: TypeAlias = Annotated[str, flag("The folder for the results.", "DIR")]
PairsFile: TypeAlias = Annotated[
    str | None, flag("Only these pairs: a table with columns a and b.", "FILE")
]


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each parameter of an options class as that class's flags.

    An option that several classes share is one flag. A parameter of the command's own takes the
    place of an option of its name, which then keeps its default.
    """
    parameters = inspect.signature(command).parameters
    classes = {
        name: kind
        for name, parameter in parameters.items()
        if isinstance(kind := parameter.annotation, type) and issubclass(kind, Options)
    }
    own = {name: each for name, each in parameters.items() if name not in classes}
    options = {name: each for name, each in merged(classes.values()).items() if name not in own}

    @wraps(command)
    def flat(**values: Any) -> None:
        typed = {name: _as_typed(each, values.pop(name)) for name, each in options.items()}
        given = within_cohorts(typed, values.get("tables", ()))
        command(**values, **{name: build(kind, given) for name, kind in classes.items()})

    flags = [*own.values(), *map(_as_parameter, options.values())]
    flags = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in flags]
    vars(flat)["__signature__"] = inspect.Signature(flags)
    flat.__annotations__ = {each.name: each.annotation for each in flags}
    return flat


def _as_typed(option: Option, value: Any) -> Any:
    """A list is typed with commas, by repeating its flag, or both."""
    if not isinstance(value, list) or (option.kind is str and option.name in REPEATABLE):
        return value
    split = split_paths if Path in (option.kind, item_kind(option.kind)) else split_names
    return [part for text in value for part in split(text)]


def _as_parameter(option: Option) -> inspect.Parameter:
    kind, metavar = str if option.kind is Path else option.kind, _METAVARS.get(option.kind)
    if item := item_kind(kind):
        kind, metavar = (str, "JSON") if item_kind(item) else (list[str], "LIST")
    elif option.name in REPEATABLE:
        kind = list[str]
    names = [f"--{option.name}", f"-{option.name}"] if len(option.name) == 1 else []
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if option.default is MISSING else option.default,
        annotation=Annotated[kind | None, flag(option.help, metavar, *names)],
    )


def as_flag(mention: Mention) -> str:
    """As it can be pasted into a shell.

    >>> print(as_flag(Mention("measure", "LFQ intensity", "")))
    --measure 'LFQ intensity'
    """
    name = mention.option.replace("_", "-")
    if mention.value is None or isinstance(mention.value, bool):
        return f"--no-{name}" if mention.value is False else f"--{name}"
    return f"--{name} {shlex.quote(str(mention.value))}"


class StrictCommand(TyperCommand):
    """Refuses a second value for a flag that takes one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for each in given:
            if given.count(each) > 1 and not (each.multiple or each.is_flag):
                raise typer.BadParameter("It takes one value, and was given twice.", ctx, each)
        return super().parse_args(ctx, args)
