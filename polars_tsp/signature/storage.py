"""A signature's file: JSON with one line a rule."""

import json
from pathlib import Path
from typing import Any

from polars_tsp._checks import FilePath, listing, path_text
from polars_tsp._limits import require_memory
from polars_tsp.errors import InputError
from polars_tsp.io import staged
from polars_tsp.signature.rule import Rule

FORMAT = "polars_tsp signature"
FORMAT_VERSION = 1

_FIELDS = {"target": str, "classes": list, "ids": list, "training": dict, "rules": list}
_BYTES_PARSED = 10  # For each byte of the file.


def write(fields: dict[str, Any], path: FilePath) -> None:
    """Save the fields of a `Signature`."""
    head = {"format": FORMAT, "format_version": FORMAT_VERSION}
    head |= {name: fields[name] for name in _FIELDS if name != "rules"}
    lines = "".join(f'  "{name}": {_json(value)},\n' for name, value in head.items())
    rules = ",\n".join(f"    {_json(rule._asdict())}" for rule in fields["rules"])
    with staged(path) as draft:
        draft.write_bytes(f'{{\n{lines}  "rules": [\n{rules}\n  ]\n}}\n'.encode())


def read(path: FilePath) -> dict[str, Any]:
    """The checked fields of a `Signature`."""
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
    if fault := _fault(data):
        raise InputError(f"The signature {file} is damaged: {fault}. Restore it, or fit it again.")
    return {
        "target": data["target"],
        "classes": tuple(data["classes"]),
        "rules": tuple(Rule(**rule) for rule in data["rules"]),
        "ids": tuple(data["ids"]),
        "training": data["training"],
    }


def _json(value: object) -> str:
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
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{file} is damaged or not a signature: it is not JSON in UTF-8 ({error}). "
            "Give a file that `fit` or `save` wrote."
        ) from None


def _fault(data: dict[str, Any]) -> str | None:
    if type(data.get("format_version")) is not int or data["format_version"] < 1:
        return "'format_version' is not a version number"
    for name, kind in _FIELDS.items():
        if not isinstance(data.get(name), kind):
            return f"{name!r} is missing or of the wrong type"
    classes = data["classes"]
    if {type(label) for label in classes} not in ({str}, {int}, {float}, {bool}):
        return "'classes' are not labels of one type"
    if not 2 <= len(classes) == len(set(classes)):
        return "'classes' are not two or more different labels"
    if not all(isinstance(name, str) for name in data["ids"]):
        return "'ids' are not column names"
    for number, rule in enumerate(data["rules"], start=1):
        if fault := _rule_fault(rule, classes):
            return f"rule {number} {fault}"
    return None if data["rules"] else "it has no rules"


def _rule_fault(rule: object, classes: list[object]) -> str | None:
    if not isinstance(rule, dict) or rule.keys() != set(Rule._fields):
        return f"needs exactly the keys {listing(Rule._fields)}"
    if not (isinstance(rule["a"], str) and isinstance(rule["b"], str) and rule["a"] != rule["b"]):
        return "needs two different genes, each in quotes"
    if rule["favours"] not in classes:
        return f"favours {rule['favours']!r}, which is none of {listing(classes)}"
    if type(rule["score"]) not in (int, float) or not 0 <= rule["score"] < 1e300:
        return "needs a score of at least 0"
    return None
