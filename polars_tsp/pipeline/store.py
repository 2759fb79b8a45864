"""What one job hands to the next: a folder with a JSON file, and its arrays and frames.

Nothing is pickled, and only this package's records are rebuilt, without calling them. Arrays
are mapped rather than read, so a job takes memory only for those that it uses.
"""

import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.atomic import staged
from polars_tsp._core.checks import FilePath
from polars_tsp._core.errors import InputError
from polars_tsp.io.writing import write_draft

_STATE = "state.json"
_CONTAINERS = {"dict": dict, "tuple": tuple, "frozenset": frozenset}


def save(value: object, folder: FilePath) -> None:
    with staged(Path(folder, _STATE)) as draft:
        draft.write_text(json.dumps(_encode(value, (Path(folder, str(n)) for n in count()))))


def restore(folder: FilePath) -> Any:
    return json.loads(Path(folder, _STATE).read_text(), object_hook=partial(_decode, folder))


def _is_record(kind: object) -> bool:
    """A dataclass or a named tuple."""
    return isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields"))


def _encode(value: Any, paths: Iterator[Path]) -> Any:
    """Scalars and lists stand for themselves; all else is `{kind: content}`."""
    kind = type(value)
    if _is_record(kind):
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        parts = [[name, getattr(value, name)] for name in names]
        return {f"{kind.__module__}:{kind.__name__}": _encode(parts, paths)}
    if kind in _CONTAINERS.values():
        items = map(list, value.items()) if kind is dict else value
        return {kind.__name__: _encode(list(items), paths)}
    if isinstance(value, list):
        return [_encode(item, paths) for item in value]
    if isinstance(value, np.ndarray):
        np.save(path := next(paths).with_suffix(".npy"), value, allow_pickle=False)
        return {"array": path.name}
    if isinstance(value, pl.DataFrame | pl.Series):
        write_draft(pl.DataFrame(value), path := next(paths).with_suffix(".arrow"))
        return {kind.__name__: path.name}
    if isinstance(value, complex):
        return {"complex": repr(complex(value))}
    return value.item() if isinstance(value, np.generic) else value


def _decode(folder: FilePath, item: dict[str, Any]) -> Any:
    ((kind, content),) = item.items()
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](content)
    if kind == "complex":
        return complex(content)
    if kind == "array":
        # As the very type that was saved, writable and aligned, since numba tells them apart.
        array = np.asarray(np.load(Path(folder, content), mmap_mode="c"))
        return array.view(np.dtype(array.dtype.descr, align=True)) if array.dtype.names else array
    if kind in ("DataFrame", "Series"):
        frame = pl.read_ipc(Path(folder, content).read_bytes())
        return frame if kind == "DataFrame" else frame.to_series()
    module, _, name = kind.partition(":")
    ours = module.startswith("polars_tsp.")
    record: Any = getattr(import_module(module), name, None) if ours else None
    if not _is_record(record):
        raise InputError(f"{folder} is not an intermediate of this version. Delete it.")
    if issubclass(record, tuple):
        return tuple.__new__(record, (part for _, part in content))
    rebuilt = object.__new__(record)
    for field, part in content:
        object.__setattr__(rebuilt, field, part)
    return rebuilt
