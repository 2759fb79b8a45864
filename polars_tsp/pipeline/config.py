"""From Snakemake's config to checked values."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import jsonschema  # type: ignore[import-untyped]
import yaml  # type: ignore[import-untyped]

from polars_tsp._checks import did_you_mean
from polars_tsp.datasets import GOLUB_PATH
from polars_tsp.errors import OptionError
from polars_tsp.pipeline.request import split_names
from polars_tsp.pipeline.shipped import WORKFLOW

SCHEMA = yaml.safe_load((WORKFLOW / "schemas" / "config.schema.yaml").read_text("utf-8"))
CONFIG = yaml.safe_load((WORKFLOW / "config" / "config.yaml").read_text("utf-8"))

_KINDS = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
}


def read_config(config: Mapping[str, Any], arguments: Iterable[str] = ()) -> dict[str, Any]:
    """The keys that have a value. `arguments` are those of `--config`, as they were typed."""
    typed, keys = dict(argument.partition("=")[::2] for argument in arguments), SCHEMA["properties"]
    for key in config:
        if key not in keys:
            hint = did_you_mean(str(key), keys) or " See the keys in config.schema.yaml."
            raise OptionError(f"There is no config key {key!r}.{hint}")
    values = {
        key: _restore(value, keys[key], typed.get(key))
        for key, value in config.items()
        if value is not None
    }
    values = {key: value for key, value in values.items() if value is not None}
    for error in jsonschema.Draft202012Validator(SCHEMA).iter_errors(values):
        key = error.path[0]
        if error.validator == "type":
            kind = _KINDS[str(error.validator_value)]
            raise OptionError(f"The config key {key!r} needs {kind}, not {error.instance!r}.")
        raise OptionError(f"The config key {key!r} is out of range: {error.message}.")
    if "top_k" in values:
        values["k"] = values.pop("top_k")
    values = {key: CONFIG[key] for key in ("outdir", "shards")} | values
    if "input" not in values:
        values = {"input": str(GOLUB_PATH), "target": "class"} | values
    for key in {"input", "labels", "outdir"} & set(values):
        values[key] = _absolute(key, values[key])
    return values


def _restore(value: Any, schema: Mapping[str, Any], typed: str | None = None) -> Any:
    """Undo the guesses of `--config`: names such as 007 become numbers, numbers in lists text."""
    kind = schema["type"]
    if typed is not None and typed[:1] not in "'\"" and kind in ("string", "array"):
        value = value if kind == "array" and isinstance(value, list) else typed
    if kind == "string":
        return value if isinstance(value, list | dict) else str(value)
    if value in ("null", "None"):
        return None
    if kind == "array":
        items = value if isinstance(value, list) else split_names(str(value))
        return [_restore(item, schema["items"]) for item in items] or None
    if kind == "boolean":
        return {"true": True, "false": False}.get(str(value).lower(), value)
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    return (
        int(value) if kind == "integer" and isinstance(value, float) and value % 1 == 0 else value
    )


def _absolute(key: str, path: str) -> str:
    if "://" in path:
        raise OptionError(f"The config key {key!r} is a URL. Give a local path.")
    return str(Path(path).expanduser().absolute())
