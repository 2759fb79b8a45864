"""The options of `transform`."""

import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from polars_tsp._core.checks import listing, repeated
from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.options import Options, option
from polars_tsp.data.calls import TableCall
from polars_tsp.data.columns import Columns
from polars_tsp.data.frames import Frame
from polars_tsp.data.options import columns_option
from polars_tsp.stats.r_random import Seeded

Pairs: TypeAlias = Iterable[Sequence[str]] | Frame


@dataclass(frozen=True)
class FeatureOptions(TableCall):
    """For a call that has no target."""

    features: Columns = columns_option("Use only these columns.")
    _: KW_ONLY
    exclude: Columns = columns_option("Columns to leave out.")


@dataclass(frozen=True, kw_only=True)
class Scaling(Options):
    scale: bool = option(False, "Standardise each feature first, like R's scale().")


@dataclass(frozen=True, kw_only=True)
class TransformOptions(Scaling, Seeded, FeatureOptions):
    keep: Columns = columns_option("Numeric columns to pass through, such as a 0/1 target.")
    sep: str | None = option("__", "What joins the two names of a pair. None gives T1, T2, ….")
    sample: int | None = option(None, "Build only this many pairs, drawn at random.", least=1)
    pairs: Pairs | None = option(
        None,
        "Build only these pairs, such as those that rank found.",
        kind=Path,
        check=lambda _, pairs: read_pairs(pairs),
    )
    check_names: bool = option(False, "Repair the pairs' names as R's make.names does.")
    max_pairs: int | None = option(250_000, "Refuse to build more pairs than this.", least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pairs is not None and self.sample is not None:
            raise OptionError(
                f"{ref('pairs')} and {ref('sample')} both choose the pairs. Pass only one of them."
            )


def read_pairs(pairs: Pairs) -> list[tuple[str, ...]]:
    if isinstance(pairs, pl.DataFrame | pl.LazyFrame):
        if not {"a", "b"} <= set(columns := pairs.collect_schema().names()):
            raise OptionError(
                f"A frame of pairs needs the columns 'a' and 'b', and has {listing(columns)}. "
                "Pass what `rank` returns, or (a, b) tuples."
            )
        pairs = pairs.lazy().select("a", "b").collect().rows()
    given = list(pairs) if isinstance(pairs, Iterable) and not isinstance(pairs, str) else [pairs]
    named = [_read_pair(pair) for pair in given]
    if len(set(named)) < len(named):
        twice = repeated(map(str, named))[0]
        raise OptionError(f"pairs repeats {twice}. Name each pair once.")
    return named


def _read_pair(pair: object) -> tuple[str, ...]:
    names = tuple(pair) if isinstance(pair, tuple | list | np.ndarray) else ()
    if len(names) != 2 or not all(isinstance(name, str) for name in names):
        raise OptionError(
            f"Each of pairs must be two column names, not {reprlib.repr(pair)}. "
            "Pass a list such as [('a', 'b')], what `rank` returns, or a screen's `summary`."
        )
    if names[0] == names[1]:
        raise OptionError(f"pairs compares {names[0]!r} with itself. Name two different columns.")
    return names
