"""What a run is asked to do."""

import inspect
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from polars_tsp._checks import FilePath
from polars_tsp._options import declared
from polars_tsp.errors import OptionError
from polars_tsp.io import Layout
from polars_tsp.relief.options import Tuning
from polars_tsp.screening import screen
from polars_tsp.screening.options import ScreenOptions

LAYOUT_KEYS = tuple(option.name for option in fields(Layout))
RELIEF_KEYS = tuple(each.name for each in declared(Tuning) if each.name != "ties")
DEFAULTS = {
    name: parameter.default
    for name, parameter in inspect.signature(screen).parameters.items()
    if parameter.default is not parameter.empty
    and name not in (*LAYOUT_KEYS, *RELIEF_KEYS, "threads", "progress")
}
"""The options of `screen` that decide its result, but for those that the reader serves."""


@dataclass(frozen=True)
class Request:
    """A table, how to read it, and how to screen it. What needs no data is checked at once."""

    input: str
    layout: Layout
    options: dict[str, Any]
    """A value for each key of `DEFAULTS`."""
    relief_options: dict[str, Any] = field(default_factory=dict)
    signature: bool = True

    @classmethod
    def of(cls, input: str, given: Mapping[str, Any]) -> Self:
        """Sort options, named as in `screen` and `read_table`. None stands for the default."""
        given = {name: value for name, value in given.items() if value is not None}

        def among(keys: Iterable[str]) -> dict[str, Any]:
            return {key: given[key] for key in keys if key in given}

        layout, signature = Layout(**among(LAYOUT_KEYS)), given.get("signature", True)
        request = cls(input, layout, DEFAULTS | among(DEFAULTS), among(RELIEF_KEYS), signature)
        request._check()
        return request

    @property
    def inputs(self) -> list[FilePath]:
        return [self.input] if self.layout.labels is None else [self.input, self.layout.labels]

    @property
    def target(self) -> str:
        return require_target(self.layout)

    @property
    def screening(self) -> ScreenOptions:
        options = self.options | self.relief_options
        return ScreenOptions(self.target, strata=self.layout.strata, **options)

    def _check(self) -> None:
        _ = self.screening


def require_target(layout: Layout) -> str:
    if layout.target is None:
        raise OptionError("Give `target`: the name of the column of classes or amounts.")
    return layout.target


def split_names(text: str) -> list[str]:
    r"""Names between commas. A name's own comma is written `\,`.

    >>> split_names(r"age, dose\,mg")
    ['age', 'dose,mg']
    """
    names = (name.strip().replace(r"\,", ",") for name in re.split(r"(?<!\\),", text))
    return [name for name in names if name]
