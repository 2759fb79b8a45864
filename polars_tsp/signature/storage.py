"""A signature's file: JSON with one line a rule or gene. Its keys are the signature's fields."""

import json
from collections.abc import Iterable
from dataclasses import field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    Protocol,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from polars_tsp._core.atomic import output_path, write_text
from polars_tsp._core.checks import FilePath, listing, path_text
from polars_tsp._core.errors import InputError, LimitError, OptionError
from polars_tsp._core.limits import require_memory

FORMAT = "polars_tsp signature"
FORMAT_VERSION = 3

_IMPLIED_BY_VERSION_1 = {
    "model": "votes",
    "task": "classification",
    "event": None,
    "ties": "switchbox",
}
_BYTES_PARSED = 10  # For each byte of the file.
_OTHER_FORMATS = {
    ".csv",
    ".tsv",
    ".xls",
    ".xlsx",
    ".r",
    ".rds",
    ".parquet",
    ".arrow",
    ".h5ad",
    ".gz",
}


class Stored(Protocol):
    """What this module needs of a signature."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    model: ClassVar[str]

    def fault(self) -> str | None: ...


Model = TypeVar("Model", bound=Stored)
Value = TypeVar("Value")


class FormatError(Exception):
    """What is amiss with a signature's data, as a clause."""


def added(version: int, default: Value) -> Value:
    """A field that files have from `version` on. Those of earlier versions get the default."""
    return field(default=default, metadata={"since": version})


def check_name(path: FilePath) -> None:
    """Refuse a name under which JSON would pass for a table or a program."""
    if (name := output_path(path)).suffix.lower() in _OTHER_FORMATS:
        raise OptionError(
            f"A signature is saved as JSON, which {name.name!r} would not tell. End the name in "
            ".json, or use `export` for .csv, .xlsx or .R."
        )


def to_data(signature: Stored) -> dict[str, Any]:
    saved = {each.name: getattr(signature, each.name) for each in fields(signature) if each.compare}
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": signature.model}
    return head | {name: _encode(value) for name, value in saved.items()}


def from_data(data: dict[str, Any], models: Iterable[type[Model]]) -> Model:
    """The checked signature, as one of `models`."""
    signature = decoded(data, models)
    if fault := signature.fault():
        raise FormatError(fault)
    return signature


def decoded(data: dict[str, Any], models: Iterable[type[Model]]) -> Model:
    """The signature, with only the types of its fields checked."""
    if type(version := data.get("format_version")) is not int or version < 1:
        raise FormatError("'format_version' is not a version number")
    if version == 1:
        data = data | _IMPLIED_BY_VERSION_1
    model = next((model for model in models if model.model == data.get("model")), None)
    if model is None:
        raise FormatError("'model' is missing or unknown")
    saved = [f for f in fields(model) if f.compare and f.metadata.get("since", 1) <= version]
    return model(**{f.name: _decode(f.type, data.get(f.name), repr(f.name)) for f in saved})


def write(signature: Stored, path: FilePath) -> None:
    check_name(path)
    lines = [f'  "{name}": {_lines(value)}' for name, value in to_data(signature).items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read(path: FilePath, models: Iterable[type[Model]]) -> Model:
    file = Path(path_text(path, "The signature")).expanduser()
    data = _parse(file)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{file} is not a signature. Give a file that `fit` or `save` wrote.")
    version = data.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version}, and this polars_tsp reads up to "
            f"{FORMAT_VERSION}. Upgrade polars_tsp."
        )
    try:
        return from_data(data, models)
    except FormatError as fault:
        raise InputError(
            f"The signature {file} is damaged: {fault}. Restore it, or fit it again."
        ) from None


def _encode(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _encode(part) for name, part in value._asdict().items()}
    return [_encode(part) for part in value] if isinstance(value, tuple) else value


def _lines(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(f"    {_lines(row)}" for row in value) + "\n  ]"
    return json.dumps(value, ensure_ascii=False)


def _parse(file: Path) -> object:
    try:
        size = file.stat().st_size
        require_memory(_BYTES_PARSED * size, f"Reading {file}", "Check that it is the signature.")
        return json.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read the signature {file}: {error.strerror or error}. Check the path."
        ) from None
    except LimitError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{file} is damaged or not a signature: it is not JSON in UTF-8 ({error}). "
            "Give a file that `fit` or `save` wrote."
        ) from None


def _decode(kind: Any, value: Any, what: str) -> Any:
    """`value` as the annotation `kind` has it."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType) and float in parts and type(value) is float:
        return _decode(float, value, what)
    if parts == (float, NoneType) and type(value) is int:
        return _decode(float, value, what)
    if origin is tuple and isinstance(value, list):
        return tuple(_decode(parts[0], v, f"{what}, entry {n},") for n, v in enumerate(value, 1))
    if hasattr(kind, "_fields"):
        if not isinstance(value, dict) or value.keys() != set(kind._fields):
            raise FormatError(f"{what} needs exactly the keys {listing(kind._fields)}")
        types = kind.__annotations__
        return kind(*(_decode(types[key], value[key], f"{what} {key!r}") for key in types))
    if kind is float and type(value) in (int, float) and abs(value) < 1e300:
        return float(value)
    if origin is Literal and value in parts:
        return value
    if kind is not float and type(value) in (parts if origin in (Union, UnionType) else [origin]):
        return value
    raise FormatError(f"{what} is missing or of the wrong type")
