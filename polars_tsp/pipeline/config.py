"""The workflow's keys, and which rule each of them reruns."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, replace
from pathlib import Path
from typing import Any, get_args

from polars_tsp._core.checks import did_you_mean
from polars_tsp._core.errors import OptionError
from polars_tsp._core.installation import GOLUB_PATH, installed_versions
from polars_tsp._core.options import Option, Options, option
from polars_tsp.pipeline.request import PARTS, RUNNING, OutputOptions, Request
from polars_tsp.pipeline.signature_run import SignatureOptions
from polars_tsp.pipeline.values import (
    REPEATABLE,
    build,
    files_of,
    item_kind,
    merged,
    parse,
    split_paths,
)
from polars_tsp.screening.options import PrepareOptions, ResultOptions, SearchOptions

# Snakemake starts a job with Python's repr of such text, which a shell reads otherwise.
_LOST_IN_A_SHELL = re.compile(r"""\\|'.*["$`]|["$`].*'""")
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number"}
_STAGES = {
    "search": SearchOptions,
    "result": ResultOptions,
    "learn": SignatureOptions,
    "write": OutputOptions,
}


@dataclass(frozen=True, kw_only=True)
class WorkflowOptions(Options):
    input: str | list[str] = option(
        str(GOLUB_PATH),
        "The table, or one for each cohort. By default, the Golub table.",
        check=lambda _, paths: paths,
    )
    outdir: str = option("results", "The folder for the results.")
    shards: int = option(2, "How many jobs share the search.", least=1, limit=10_000)


KEYS = {k: each for k, each in merged([WorkflowOptions, *PARTS]).items() if k not in RUNNING}
KEYS["top_k"] = replace(KEYS["k"], default=None, help="k, since --config refuses one letter.")


@dataclass(frozen=True)
class Setup:
    """A checked config."""

    request: Request
    outdir: Path
    shards: int

    def options(self, stage: str) -> dict[str, Any]:
        """The `params` of a stage. What no later stage declares belongs to "prepare"."""
        settings = self.request.settings
        if stage in _STAGES:
            return {key: settings[key] for key in merged([_STAGES[stage]])}
        later = merged(_STAGES.values()).keys() - merged([PrepareOptions]).keys()
        own = {key: value for key, value in settings.items() if key not in later}
        return own | {"tables": list(self.request.tables), "versions": installed_versions()}

    def files(self, stage: str) -> dict[str, Any]:
        """The user's files that a stage reads, by key."""
        if stage == "learn":
            return files_of(self.request.learning)
        tables = {"tables": list(self.request.tables)}
        return tables | files_of(self.request.layout, self.request.screening)


def validate(
    config: Mapping[str, Any],
    arguments: Iterable[str] = (),
    wildcards: Mapping[str, str] | None = None,
) -> Setup:
    """Check all that needs no file.

    Args:
        arguments: Those of `--config`, as they were typed.
        wildcards: Those of a module's prefix, which fill `{name}` in any text of the config.
    """
    for key in config:
        if key not in KEYS:
            hint = did_you_mean(str(key), KEYS) or " `polars-tsp workflow --schema` lists them."
            raise OptionError(f"There is no config key {key!r}.{hint}")
    values = {key: value for key, value in config.items() if value not in (None, [])}
    values |= _as_typed(values, arguments)
    values = {key: _filled(value, wildcards or {}) for key, value in values.items()}
    if "top_k" in values:
        values["k"] = values["top_k"]
    if "input" not in values:
        values.setdefault("target", "class")
    for key in filter(_is_path, values):
        given = parse(key, KEYS[key].kind, values[key]) or []
        values[key] = [*map(_plain_path, given)] if isinstance(given, list) else _plain_path(given)
    own = build(WorkflowOptions, values)
    return Setup(Request.of(own.input, values), Path(own.outdir), own.shards)


def schema() -> dict[str, Any]:
    """The keys as a JSON schema, for editors and catalogs."""
    keys = {
        key: {"description": each.help, "anyOf": [*_json_kinds(each), {"type": "null"}]}
        | ({} if each.default in (None, MISSING) or key == "input" else {"default": each.default})
        for key, each in KEYS.items()
    }
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, "type": "object", "additionalProperties": False, "properties": keys}


def _json_kinds(key: Option) -> list[dict[str, Any]]:
    one = _json_kind(key.kind)
    return [one, {"type": "array", "items": one}] if key.name in REPEATABLE else [one]


def _json_kind(kind: Any) -> dict[str, Any]:
    if item := item_kind(kind):
        return {"anyOf": [{"type": "array", "items": _json_kind(item)}, {"type": "string"}]}
    if choices := get_args(kind):
        return {"enum": list(choices)}
    return {"type": _JSON_TYPES.get(kind, ["string", "number"])}


def _is_path(key: str) -> bool:
    return key in ("input", "outdir") or Path in (KEYS[key].kind, item_kind(KEYS[key].kind))


def _filled(value: Any, wildcards: Mapping[str, str]) -> Any:
    if isinstance(value, list | tuple):
        return [_filled(each, wildcards) for each in value]
    if not isinstance(value, str | Path):
        return value
    return re.sub(r"\{(\w+)\}", lambda found: wildcards.get(found[1], found[0]), str(value))


def _as_typed(values: Mapping[str, Any], arguments: Iterable[str]) -> dict[str, Any]:
    """Undo the guesses of `--config`, to which a name such as 007 is the number 7."""
    typed: dict[str, Any] = {}
    for argument in arguments:
        key, _, text = argument.partition("=")
        # A job may get each backslash twice, which does no harm between folders.
        if _LOST_IN_A_SHELL.search(argument) and not (key in values and _is_path(key)):
            raise OptionError(f"Snakemake cannot hand {argument} to a job. Use --configfile.")
        if key not in values or text[0] in "'\"":
            continue
        kind, is_list = KEYS[key].kind, isinstance(values[key], list)
        if key in REPEATABLE and _is_path(key):
            typed[key] = values[key] if is_list else split_paths(text)
        elif key in REPEATABLE and is_list and len(values[key]) > 1:
            continue
        elif kind in (str, Path) or (item_kind(kind) and not is_list):
            typed[key] = text
    return typed


def _plain_path(given: object) -> str:
    """With slashes, which Snakemake and every system take, also where Windows wrote the path."""
    if "://" in (path := str(given)):
        raise OptionError(f"{path} is a URL. Give a local path.")
    if not os.path.lexists(path):
        path = path.replace("\\", "/")
    path = Path(path).expanduser().as_posix()
    if _LOST_IN_A_SHELL.search(path) or {"{", "}"} & set(path):
        raise OptionError(
            f"Snakemake misreads braces, quotes and backslashes as in {path}. Link or rename it."
        )
    return path
