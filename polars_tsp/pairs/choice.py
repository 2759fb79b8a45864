"""Which pairs a transform builds, and which columns it passes through."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._checks import listing, repeated, whole_number
from polars_tsp._limits import require_memory
from polars_tsp._rng import RStream, resolve_seed
from polars_tsp.errors import InputError, LimitError, OptionError, ref
from polars_tsp.pairs.numbering import members, sample_numbers
from polars_tsp.study.columns import (
    Columns,
    Features,
    choose_features,
    column_names,
    require_column,
    require_features,
)
from polars_tsp.study.frames import Frame, Schema, collect
from polars_tsp.study.words import text_as_numbers, without_blanks

Pairs: TypeAlias = Iterable[Sequence[str]] | Frame

MAX_PAIRS = 250_000

_BYTES_A_COLUMN = 1_200
_BYTES_AN_EXPRESSION = 4_500
_ROWS_TO_PEEK_AT = 1_000


@dataclass(frozen=True)
class Choice:
    """Pair p compares `features[first[p]]` with `features[second[p]]`."""

    features: list[str]
    first: NDArray[np.int64]
    second: NDArray[np.int64]
    numbers: NDArray[np.int64]
    """What `sep=None` calls each pair."""
    passed: list[str]

    def positions(self) -> Iterator[tuple[int, int]]:
        return zip(self.first.tolist(), self.second.tolist(), strict=True)


@dataclass(frozen=True)
class Request:
    """The options that say what each column is for, and how many pairs are too many."""

    frame: Frame
    schema: Schema
    features: Columns
    keep: set[str]
    exclude: set[str]
    max_pairs: int | None

    @classmethod
    def of(
        cls,
        frame: Frame,
        features: Columns = None,
        keep: Columns = None,
        exclude: Columns = None,
        max_pairs: int | None = MAX_PAIRS,
    ) -> Self:
        if isinstance(frame, pl.LazyFrame):
            schema = dict(frame.collect_schema())
        else:
            table = frame if isinstance(frame, pl.DataFrame) else collect(frame)  # It refuses.
            schema = dict(zip(table.columns, table.dtypes, strict=True))
        kept = set(column_names(schema, keep, "keep"))
        excluded = set(column_names(schema, exclude, "exclude"))
        if both := sorted(kept & excluded):
            raise OptionError(
                f"{ref('keep')} and {ref('exclude')} both name {listing(both)}. Choose one."
            )
        if max_pairs is not None:
            max_pairs = whole_number("max_pairs", max_pairs, least=1)
        return cls(frame, schema, features, kept, excluded, max_pairs)


def all_or_sampled(request: Request, sample: int | None = None, seed: int | None = None) -> Choice:
    """Every pair of the features, or the `sample` of them that praznik draws."""
    frame = request.frame
    chosen = choose_features(
        frame, request.features, exclude=request.exclude, reserved=request.keep
    )
    if isinstance(frame, pl.LazyFrame):
        _refuse_spoilt_text(frame, request, chosen)
    require_features(chosen, 2, n_rows=0)
    n_pairs = comb(len(chosen.names), 2)
    count = n_pairs if sample is None else whole_number("sample", sample, least=1)
    if count > n_pairs:
        raise OptionError(
            f"sample={count:,} is more than the {n_pairs:,} pairs that there are. "
            "Lower it, or leave it out for all pairs."
        )
    _require_room(request, count)
    seed = resolve_seed(seed)
    if sample is None:
        numbers = np.arange(1, count + 1)
    else:
        numbers = sample_numbers(n_pairs, count, RStream(seed))
    used, positions = np.unique(np.concatenate(members(numbers)), return_inverse=True)
    return Choice(
        [chosen.names[position] for position in used],
        positions[:count],
        positions[count:],
        numbers,
        _passed(request, chosen.names),
    )


def listed(request: Request, pairs: Pairs) -> Choice:
    """The caller's own pairs. No other column's values are looked at."""
    named = read_pairs(pairs)
    _require_room(request, len(named))
    used = dict.fromkeys(name for pair in named for name in pair)
    for name in used:
        _require_comparable(request, name)
    position = {name: index for index, name in enumerate(used)}
    first, second = (np.array([position[p[side]] for p in named], np.int64) for side in (0, 1))
    schema = request.schema
    candidates = (
        schema if request.features is None else column_names(schema, request.features, "features")
    )
    features = [*used, *(name for name in candidates if _is_number(schema[name]))]
    numbers = np.arange(1, len(named) + 1)
    return Choice(list(used), first, second, numbers, _passed(request, features))


def _passed(request: Request, features: list[str]) -> list[str]:
    gone = (set(features) - request.keep) | request.exclude
    return [name for name in request.schema if name not in gone]


def _is_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or isinstance(dtype, pl.Null)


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
            "Pass a list such as [('a', 'b')], what `rank` returns, or a screen's "
            f"{ref('summary')}."
        )
    if names[0] == names[1]:
        raise OptionError(f"pairs compares {names[0]!r} with itself. Name two different columns.")
    return names


def _require_comparable(request: Request, name: str) -> None:
    dtype = request.schema[require_column(request.schema, name, "pairs")]
    if name in request.exclude:
        raise OptionError(
            f"Column {name!r} is in both {ref('pairs')} and {ref('exclude')}. Take it out of one."
        )
    if dtype == pl.String:
        _check_text(request.frame.lazy().select(_at(request.schema, [name])))
    if not _is_number(dtype):
        raise InputError(
            f"Column {name!r} has type {dtype}, which cannot be compared. "
            f"Cast it to a number, or take its pairs out of {ref('pairs')}."
        )


def _require_room(request: Request, count: int) -> None:
    if request.max_pairs is not None and count > request.max_pairs:
        raise LimitError(
            f"{count:,} pairs are past the limit of {request.max_pairs:,} columns. Find the best "
            f"ones with `rank`, draw some with {ref('sample')}, or raise {ref('max_pairs')}."
        )
    frame = request.frame
    each = (
        _BYTES_A_COLUMN + frame.height / 4
        if isinstance(frame, pl.DataFrame)
        else _BYTES_AN_EXPRESSION
    )
    require_memory(
        count * each, f"Building {count:,} pairs", f"Use `rank`, or a smaller {ref('sample')}."
    )


def _refuse_spoilt_text(frame: pl.LazyFrame, request: Request, chosen: Features) -> None:
    """A schema cannot tell a spoilt gene from a label, so look at the text that is left out.

    Its first rows clear ordinary labels; only a column that they leave in doubt is read whole.
    """
    texts = [
        name
        for name in chosen.left_out
        if request.schema[name] == pl.String and name not in request.exclude
    ]
    if texts:
        head = frame.select(_at(request.schema, texts)).head(_ROWS_TO_PEEK_AT).collect()
        if in_doubt := [column.name for column in head if not _holds_only_words(column)]:
            _check_text(frame.select(_at(request.schema, in_doubt)))


def _holds_only_words(column: pl.Series) -> bool:
    column = column.alias("text")  # Series methods, too, read some names as patterns.
    return without_blanks(column).len() > 0 and text_as_numbers(column).count() == 0


def _check_text(texts: pl.LazyFrame) -> None:
    choose_features(texts.collect(), None)


def _at(schema: Schema, names: list[str]) -> pl.Expr:
    """The named columns by position, since polars reads some names as patterns."""
    wanted = set(names)
    return pl.nth([position for position, name in enumerate(schema) if name in wanted])
