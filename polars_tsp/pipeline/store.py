"""What one job hands to the next: a JSON file, with its arrays and frames in files beside it.

Nothing is pickled, so opening someone else's folder runs no code. Arrays are mapped rather than
read, so a job takes memory only for those that it uses.
"""

import json
from dataclasses import fields, is_dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.io import staged, write_table
from polars_tsp.pipeline.results import Learnt, Source
from polars_tsp.pipeline.steps import Prepared
from polars_tsp.screening import ScreenResult
from polars_tsp.screening.stages import RankedStudy
from polars_tsp.signature import Rule, Signature, Validation
from polars_tsp.study.design import Design
from polars_tsp.study.measurements import Measurements
from polars_tsp.study.prepare import Study
from polars_tsp.study.target import Target


def save(value: object, path: Path) -> None:
    """The JSON file comes last, so where it exists the rest is whole."""
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    encoded = _Writer(path.parent).encode(value)
    with staged(path) as draft:
        draft.write_text(json.dumps(encoded))


def load(path: Path) -> Any:
    return json.loads(path.read_text(), object_hook=lambda item: _decode(item, path.parent))


def save_array(array: NDArray[Any], path: Path) -> None:
    with staged(path) as draft:
        np.save(draft, array, allow_pickle=False)


def load_array(path: Path) -> NDArray[Any]:
    """As the very type that was saved: writable, and records aligned. numba tells them apart."""
    array = np.asarray(np.load(path, mmap_mode="c"))
    return array.view(np.dtype(array.dtype.descr, align=True)) if array.dtype.names else array


class _Writer:
    def __init__(self, folder: Path) -> None:
        self._paths = (folder / str(number) for number in count())

    def encode(self, value: Any) -> Any:
        """Scalars and lists stand for themselves; all else is `{kind: content}`."""
        if is_dataclass(value):
            parts = [getattr(value, field.name) for field in fields(value)]
            return {type(value).__name__: self.encode(parts)}
        if isinstance(value, dict | tuple):
            items = [*map(list, value.items())] if isinstance(value, dict) else list(value)
            return {type(value).__name__: self.encode(items)}
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, np.ndarray):
            save_array(value, path := next(self._paths).with_suffix(".npy"))
            return {"array": path.name}
        if isinstance(value, pl.DataFrame | pl.Series):
            write_table(pl.DataFrame(value), path := next(self._paths).with_suffix(".arrow"))
            return {type(value).__name__: path.name}
        return value.item() if isinstance(value, np.generic) else value


def _decode(item: dict[str, Any], folder: Path) -> Any:
    ((kind, content),) = item.items()
    if kind == "array":
        return load_array(folder / content)
    if kind in ("DataFrame", "Series"):
        frame = pl.read_ipc((folder / content).read_bytes())
        return frame if kind == "DataFrame" else frame.to_series()
    if kind == "Ranks":
        from polars_tsp.search.ranks import Ranks

        return Ranks(*content)
    return _CONTAINERS[kind](content) if kind in _CONTAINERS else _RECORDS[kind](*content)


_CONTAINERS = {"dict": dict, "tuple": tuple}
_RECORDS = {
    record.__name__: record
    for record in (
        *(Prepared, RankedStudy, Design, Source, Study, Measurements, Target, ScreenResult),
        *(Learnt, Signature, Rule, Validation),
    )
}
