"""Options as a command line or a config gives them."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING
from pathlib import Path
from typing import Any, get_args, get_origin

from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.options import Option, Options, Part, declared
from polars_tsp.io import COHORT
from polars_tsp.report.text import in_a_row

REPEATABLE = ("input", "labels", "target")
"""These take one value, or a list. A comma in one value may be part of its name."""

_ROLES = ("target", "strata", "covariates", "groups", "exclude")


def merged(kinds: Iterable[type[Options]]) -> dict[str, Option]:
    """The options of several classes by name. Of one that they share, the last says most."""
    return {each.name: each for kind in kinds for each in declared(kind)}


def build(kind: type[Part], values: Mapping[str, Any]) -> Part:
    """From those of `values` that `kind` declares. None stands for the default."""
    given = {}
    for each in declared(kind):
        if (value := values.get(each.name)) is not None:
            given[each.name] = parse(each.name, each.kind, value)
        elif each.default is MISSING:
            raise OptionError(f"Give {ref(each.name)}: {each.help[0].lower()}{each.help[1:]}")
    return kind(**{name: value for name, value in given.items() if value is not None})


def item_kind(kind: Any) -> Any:
    """What a list holds, or None if `kind` is no list."""
    return get_args(kind)[0] if get_origin(kind) is list else None


def parse(name: str, kind: Any, value: Any) -> Any:
    """Text as the kind that it stands for, and names that YAML took for numbers as text.

    What fits no kind is left for the option's own check to refuse.
    """
    if kind in (str, Path):
        if isinstance(value, list | tuple) and name in REPEATABLE:
            return [*map(str, value)] if len(value) != 1 else str(value[0])
        return value if isinstance(value, list | dict) else str(value)
    if value in ("null", "None"):
        return None
    if item := item_kind(kind):
        if not isinstance(value, list | tuple):
            value = _json(name, str(value)) if item_kind(item) else split_names(str(value))
        return [parse(name, item, each) for each in value] or None
    if kind is bool:
        return {"true": True, "false": False}.get(str(value).lower(), value)
    if kind in (int, float) and isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    return int(value) if kind is int and isinstance(value, float) and value % 1 == 0 else value


def split_names(text: str) -> list[str]:
    r"""Names between commas. A name's own comma is written `\,`.

    >>> split_names(r"age, dose\,mg")
    ['age', 'dose,mg']
    """
    names = (name.strip().replace(r"\,", ",") for name in re.split(r"(?<!\\),", text))
    return [name for name in names if name]


def split_paths(text: str) -> list[str]:
    """Paths between commas, unless the text names a file as it is."""
    return [text] if os.path.lexists(text) else split_names(text)


def within_cohorts(values: Mapping[str, Any], tables: Sequence[str]) -> Mapping[str, Any]:
    """The options, with the cohort of several tables among the strata unless it has a role."""
    named = {role: parse(role, list[str], values.get(role) or []) or [] for role in _ROLES}
    if len(tables) < 2 or any(COHORT in names for names in named.values()):
        return values
    return {**values, "strata": [COHORT, *named["strata"]]}


def file_names(paths: Iterable[str]) -> str:
    return in_a_row(Path(path).name for path in paths)


def files_of(*options: Options) -> dict[str, Any]:
    """Option → its file, or its list of files."""
    return {
        each.name: list(value) if item_kind(each.kind) else value
        for part in options
        for each in declared(type(part))
        if (value := getattr(part, each.name))
        and (Path in (each.kind, item_kind(each.kind)) or _is_feature_file(each.name, value))
    }


def _is_feature_file(name: str, value: Any) -> bool:
    """By its ending too, as another rule may have yet to make it."""
    if name != "features" or len(value) != 1:
        return False
    return value[0].endswith((".txt", ".csv", ".tsv")) or os.path.isfile(value[0])  # noqa: PTH113


def paths_of(*options: Options) -> list[str]:
    """All files that the options name."""
    lists = (each if isinstance(each, list) else [each] for each in files_of(*options).values())
    return [path for paths in lists for path in paths]


def _json(name: str, text: str) -> Any:
    with suppress(json.JSONDecodeError):
        if isinstance(rows := json.loads(text), list):
            return rows
    raise OptionError(f"{ref(name, bare=True)} must look like [[0,1],[5,0]], not {text!r}.")
