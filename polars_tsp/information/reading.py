"""From a frame to categories, as praznik reads each type of column."""

from collections.abc import Iterator
from itertools import compress, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._limits import require_memory
from polars_tsp._parallel import Runner, spans
from polars_tsp.errors import InputError, ref
from polars_tsp.information.binning import MOST_BINS, praznik_bins
from polars_tsp.information.blocks import BitBlock, Categories, CategoryBlock, CodeBlock, Codes
from polars_tsp.study.target import Target

_BITS_A_BLOCK = 2**22
_CODES_A_BLOCK = 2**18
# Thousands of live Series set off Python's garbage collector, which then costs more than the rest.
_SERIES_AT_ONCE = 256


def target_codes(target: Target) -> Codes:
    """The categories of the rows that have a target."""
    values = target.values[target.present]
    if target.task == "regression":
        return praznik_bins(values)
    return np.unique(values, return_inverse=True)[1].astype(np.int32)  # An Enum's can have gaps.


def read_categories(table: pl.DataFrame, rows: NDArray[np.bool_], runner: Runner) -> Categories:
    """The features' categories in the chosen `rows`."""
    boolean = np.array([type(dtype) is pl.Boolean for dtype in table.dtypes])
    coded = ~boolean
    require_memory(
        table.height * (8 * np.count_nonzero(coded) + np.count_nonzero(boolean) / 2),
        f"Scoring a table of {table.height:,} × {table.width:,}",
        "Use fewer rows or features, or a larger machine.",
    )

    def read_block(positions: NDArray[np.int64]) -> CategoryBlock:
        series = map(table.to_series, positions.tolist())
        return _read_bits(series, rows) if boolean[positions[0]] else _read_codes([*series], rows)

    blocks = [
        *_in_blocks(boolean, _BITS_A_BLOCK // table.height),
        *_in_blocks(coded, _CODES_A_BLOCK // table.height),
    ]
    return Categories(runner.map(read_block, blocks, "Reading features"), blocks)


def _read_codes(columns: list[pl.Series], rows: NDArray[np.bool_]) -> CodeBlock:
    """Reals, and integers with many distinct values, are binned."""
    # polars reads some names as patterns, so the columns get names of our own.
    renamed = [column.alias(str(i)) for i, column in enumerate(columns)]
    if not rows.all():
        kept = pl.Series(rows)
        renamed = [column.filter(kept) for column in renamed]
    measured = np.array([_is_measurement(column) for column in renamed])
    codes = np.empty((len(columns), np.count_nonzero(rows)), np.int32)
    if measured.any():
        reals = [column.cast(pl.Float64) for column in compress(renamed, measured)]
        values = pl.DataFrame(reals).to_numpy()
        _refuse_infinity(values, list(compress(columns, measured)), rows)
        codes[measured] = praznik_bins(values).T
    if not measured.all():
        levels = pl.DataFrame(list(compress(renamed, ~measured))).select(pl.all().rank("dense"))
        codes[~measured] = np.nan_to_num(levels.to_numpy()).T.astype(np.int32) - 1
    return CodeBlock(codes)


def _in_blocks(flags: NDArray[np.bool_], size: int) -> list[NDArray[np.int64]]:
    flagged = np.flatnonzero(flags)
    return [flagged[start:stop] for start, stop in spans(len(flagged), size)]


def _read_bits(columns: Iterator[pl.Series], rows: NDArray[np.bool_]) -> BitBlock:
    pieces = []
    while batch := list(islice(columns, _SERIES_AT_ONCE)):
        pieces.append(pl.concat(batch, rechunk=True))
    cells = pl.concat(pieces, rechunk=True).alias("cells")

    def by_column(flags: pl.Series) -> NDArray[np.bool_]:
        # The cast releases the GIL, and leaves `to_numpy` nothing to copy.
        matrix = flags.cast(pl.UInt8).to_numpy().view(np.bool_).reshape(-1, len(rows))
        return matrix if rows.all() else matrix.compress(rows, axis=1)

    if cells.has_nulls():
        return BitBlock.of(by_column(cells.fill_null(False)), by_column(cells.is_not_null()))
    return BitBlock.of(by_column(cells))


def _is_measurement(column: pl.Series) -> bool:
    dtype = column.dtype
    if dtype.is_integer():
        return column.n_unique() - column.has_nulls() > MOST_BINS
    return dtype.is_numeric() or dtype == pl.Null


def _refuse_infinity(
    values: NDArray[np.float64], columns: list[pl.Series], rows: NDArray[np.bool_]
) -> None:
    if (infinite := np.isinf(values)).any():
        column, row = np.argwhere(infinite.T)[0]
        raise InputError(
            f"Column {columns[column].name!r} is infinite in row {np.flatnonzero(rows)[row] + 1}, "
            "so it cannot be binned. Make the cell null, or leave the column out with "
            f"{ref('exclude')}."
        )
