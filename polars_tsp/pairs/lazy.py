"""The pair transform of a LazyFrame."""

from collections.abc import Callable, Iterator

import polars as pl
from polars.io.plugins import register_io_source

from polars_tsp._core.parallel import block_length
from polars_tsp.data.frames import Schema
from polars_tsp.pairs.choice import ChosenPairs, by_position, require_room
from polars_tsp.pairs.scaling import standardize_lazily


def in_batches(
    frame: pl.LazyFrame,
    schema: Schema,
    choice: ChosenPairs,
    scale: bool,
    build: Callable[[pl.DataFrame, ChosenPairs], pl.DataFrame],
) -> pl.LazyFrame:
    """A source that will `build` the pairs that a query needs: polars plans too many slowly."""
    columns = {name: schema[name] for name in choice.passed}
    columns |= dict.fromkeys(choice.titles, pl.Boolean())

    def batches(
        wanted: list[str] | None, predicate: pl.Expr | None, n_rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        needed = choice if wanted is None else choice.only(wanted or choice.titles[:1])
        rows = frame.select(by_position(schema, [*needed.passed, *needed.features]))
        size = block_length(max(len(needed.titles), 64 * len(needed.features)), share=256)  # Bits.
        # Scaling needs every row at once.
        parts = (
            [rows.collect()] if scale else rows.slice(0, n_rows).collect_batches(chunk_size=size)
        )
        for part in parts:
            require_room(len(needed.titles), part.height)
            built = build(part, needed).slice(0, n_rows)
            built = built[wanted] if wanted else built
            yield built if predicate is None else built.filter(predicate)

    return register_io_source(batches, schema=columns)


def by_expressions(
    frame: pl.LazyFrame, schema: Schema, choice: ChosenPairs, scale: bool
) -> pl.LazyFrame:
    # polars reads some names as patterns, so columns go by position and under names of our own.
    source = {name: position for position, name in enumerate(schema)}
    passed = {f"passed {i}": name for i, name in enumerate(choice.passed)}
    values = {f"feature {i}": name for i, name in enumerate(choice.features)}
    frame = frame.select(
        *(pl.nth(source[name]).alias(alias) for alias, name in passed.items()),
        *(
            _comparable(pl.nth(source[name]), schema[name], scale).alias(alias)
            for alias, name in values.items()
        ),
    )
    if scale:
        frame = standardize_lazily(frame, pl.col(list(values)))
    columns = [pl.col(alias) for alias in values]
    return frame.select(
        *(pl.col(alias).alias(name) for alias, name in passed.items()),
        *(
            (columns[a] >= columns[b]).alias(title)
            for (a, b), title in zip(choice.positions(), choice.titles, strict=True)
        ),
    )


def _comparable(column: pl.Expr, dtype: pl.DataType, scale: bool) -> pl.Expr:
    if scale or not dtype.is_integer():
        return column.cast(pl.Float64).fill_nan(None)  # To polars NaN is the largest number.
    # polars 1.44 compares UInt64 with a signed integer as doubles.
    return column.cast(pl.Int128) if dtype == pl.UInt64 else column
