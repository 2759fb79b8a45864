"""Which pairs a transform builds, and which columns it passes through."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import comb
from typing import Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, LimitError, OptionError, ref
from polars_tsp._core.limits import require_memory
from polars_tsp.data.columns import (
    Features,
    choose_features,
    column_names,
    require_column,
    require_features,
)
from polars_tsp.data.convert import convert, require_as_read
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.frames import Frame, Schema, schema_of
from polars_tsp.data.words import text_as_numbers, without_blanks
from polars_tsp.pairs.columns import as_table
from polars_tsp.pairs.numbering import members, sample_numbers
from polars_tsp.pairs.options import Pairs, TransformOptions, read_pairs
from polars_tsp.stats.r_random import RStream, resolve_seed

_BYTES_A_COLUMN = 1_200
_ROWS_TO_PEEK_AT = 1_000


@dataclass(frozen=True)
class ChosenPairs:
    """Pair p compares `features[first[p]]` with `features[second[p]]`."""

    features: list[str]
    first: NDArray[np.int64]
    second: NDArray[np.int64]
    numbers: NDArray[np.int64]
    """What `sep=None` calls each pair."""
    passed: list[str]
    titles: list[str] = field(default_factory=list)
    """The names of the pairs' columns, once they have any."""

    def positions(self) -> Iterator[tuple[int, int]]:
        return zip(self.first.tolist(), self.second.tolist(), strict=True)

    def only(self, columns: Iterable[str]) -> "ChosenPairs":
        """What it takes to make these columns of the result."""
        wanted = set(columns)
        kept = [place for place, title in enumerate(self.titles) if title in wanted]
        passed = [name for name in self.passed if name in wanted]
        some = _among(self.features, self.first[kept], self.second[kept])
        return ChosenPairs(*some, self.numbers[kept], passed, [self.titles[p] for p in kept])


def _among(
    names: list[str], first: NDArray[np.int64], second: NDArray[np.int64]
) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """The features that are in a pair, and the pairs as positions among those."""
    used, positions = np.unique(np.concatenate([first, second]), return_inverse=True)
    return [names[place] for place in used], positions[: len(first)], positions[len(first) :]


@dataclass(frozen=True)
class PairSource:
    """A frame, with the columns that the options keep and drop."""

    frame: Frame
    schema: Schema
    keep: set[str]
    exclude: set[str]
    options: TransformOptions

    @classmethod
    def of(cls, frame: Source, options: TransformOptions) -> Self:
        if isinstance(frame, pl.LazyFrame) and options.units != "ct":
            require_as_read(options)
        else:
            if options.pairs is not None and not isinstance(frame, pl.DataFrame | pl.LazyFrame):
                frame = _with_needed_genes(convert(frame, options), options)
            frame = as_table(frame, options, options.keep, options.exclude)
        schema = schema_of(frame)
        kept = set(column_names(schema, options.keep, "keep"))
        excluded = set(column_names(schema, options.exclude, "exclude"))
        if both := sorted(kept & excluded):
            raise OptionError(
                f"{ref('keep')} and {ref('exclude')} both name {listing(both)}. Choose one."
            )
        return cls(frame, schema, kept, excluded, options)


def _with_needed_genes(data: Dataset, options: TransformOptions) -> Dataset:
    """So that of a sparse matrix, only the genes that the options name are made dense."""
    if data.is_whole_frame or options.features is not None:
        return data
    known = schema_of(data.obs) | data.X.schema
    named = {name for pair in read_pairs(cast(Pairs, options.pairs)) for name in pair}
    for name in named:
        require_column(known, name, "pairs")
    named.update(column_names(known, options.keep, "keep"))
    named.update(column_names(known, options.exclude, "exclude"))
    return replace(data, X=data.X.named([name for name in data.names if name in named]))


def choose_pairs(source: PairSource) -> ChosenPairs:
    pairs = source.options.pairs
    return _all_or_sampled(source) if pairs is None else _listed(source, read_pairs(pairs))


def _all_or_sampled(source: PairSource) -> ChosenPairs:
    """Every pair of the features, or the `sample` of them that praznik draws."""
    frame, features, sample = source.frame, source.options.features, source.options.sample
    chosen = choose_features(frame, features, exclude=source.exclude, reserved=source.keep)
    if isinstance(frame, pl.LazyFrame):
        _refuse_mistyped_numbers(frame, source, chosen)
    require_features(chosen, 2, n_rows=0)
    n_pairs = comb(len(chosen.names), 2)
    count = sample or n_pairs
    if count > n_pairs:
        raise OptionError(
            f"{ref('sample', count)} is more than the {n_pairs:,} pairs that there are. "
            "Lower it, or leave it out for all pairs."
        )
    _require_within_limits(source, count)
    if sample is None:
        numbers = np.arange(1, count + 1)
    else:
        numbers = sample_numbers(n_pairs, count, RStream(resolve_seed(source.options.seed)))
    return ChosenPairs(
        *_among(chosen.names, *members(numbers)), numbers, _passed(source, chosen.names)
    )


def _listed(source: PairSource, named: list[tuple[str, ...]]) -> ChosenPairs:
    """The caller's own pairs. No other column's values are looked at."""
    _require_within_limits(source, len(named))
    used = dict.fromkeys(name for pair in named for name in pair)
    for name in used:
        _require_comparable(source, name)
    position = {name: index for index, name in enumerate(used)}
    first, second = (np.array([position[p[side]] for p in named], np.int64) for side in (0, 1))
    schema, given = source.schema, source.options.features
    candidates = schema if given is None else column_names(schema, given, "features")
    features = [*used, *(name for name in candidates if _is_number(schema[name]))]
    numbers = np.arange(1, len(named) + 1)
    return ChosenPairs(list(used), first, second, numbers, _passed(source, features))


def _passed(source: PairSource, features: list[str]) -> list[str]:
    gone = (set(features) - source.keep) | source.exclude
    return [name for name in source.schema if name not in gone]


def _is_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or isinstance(dtype, pl.Null)


def _require_comparable(source: PairSource, name: str) -> None:
    dtype = source.schema[require_column(source.schema, name, "pairs")]
    if name in source.exclude:
        raise OptionError(
            f"Column {name!r} is in both {ref('pairs')} and {ref('exclude')}. Take it out of one."
        )
    if dtype == pl.String:
        _check_text(source.frame.lazy().select(by_position(source.schema, [name])))
    if not _is_number(dtype):
        raise InputError(
            f"Column {name!r} has type {dtype}, which cannot be compared. "
            f"Cast it to a number, or take its pairs out of {ref('pairs')}."
        )


def _require_within_limits(source: PairSource, count: int) -> None:
    if (most := source.options.max_pairs) is not None and count > most:
        raise LimitError(
            f"{count:,} pairs are past the limit of {most:,} columns. Find the best "
            f"ones with `rank`, draw some with {ref('sample')}, or raise {ref('max_pairs')}."
        )
    require_room(count, source.frame.height if isinstance(source.frame, pl.DataFrame) else 0)


def require_room(n_pairs: int, n_rows: int) -> None:
    require_memory(
        n_pairs * (_BYTES_A_COLUMN + n_rows / 4),
        f"Building {n_pairs:,} pairs",
        f"Use `rank`, or a smaller {ref('sample')}.",
    )


def _refuse_mistyped_numbers(frame: pl.LazyFrame, source: PairSource, chosen: Features) -> None:
    """A schema cannot tell a mistyped gene from a label, so look at the text that is left out.

    Its first rows clear ordinary labels; only a column that they leave in doubt is read whole.
    """
    texts = [
        name
        for name in chosen.left_out
        if source.schema[name] == pl.String and name not in source.exclude
    ]
    if texts:
        head = frame.select(by_position(source.schema, texts)).head(_ROWS_TO_PEEK_AT).collect()
        if in_doubt := [column.name for column in head if not _holds_only_words(column)]:
            _check_text(frame.select(by_position(source.schema, in_doubt)))


def _holds_only_words(column: pl.Series) -> bool:
    column = column.alias("text")  # Series methods, too, read some names as patterns.
    return without_blanks(column).len() > 0 and text_as_numbers(column).count() == 0


def _check_text(texts: pl.LazyFrame) -> None:
    choose_features(texts.collect(), None)


def by_position(schema: Schema, names: list[str]) -> pl.Expr:
    """The named columns by position, since polars reads some names as patterns."""
    wanted = set(names)
    return pl.nth([position for position, name in enumerate(schema) if name in wanted])
