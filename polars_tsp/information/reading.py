"""From a frame to categories, as praznik reads each type of column."""

from decimal import Decimal
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._kernels.information import MOST_BINS
from polars_tsp._limits import require_memory
from polars_tsp._parallel import Runner, spans
from polars_tsp.errors import InputError, ref
from polars_tsp.information.binning import praznik_bins, read_only
from polars_tsp.information.blocks import BitBlock, Categories, CategoryBlock, CodeBlock, Codes
from polars_tsp.pairs.columns import dense_ranks
from polars_tsp.study.frames import cells_of, numeric_matrix
from polars_tsp.study.target import Target

_FLAGS_A_BLOCK = 2**21
_VALUES_A_BLOCK = 2**18
_FEWEST_COLUMNS = 16
_LARGEST_EXACT_DOUBLE = 2**53


class Kind(IntEnum):
    FLAG = 0
    REAL = 1
    WHOLE = 2
    NOMINAL = 3


_KIND_OF_CELL = {bool: 0, float: 1, Decimal: 1, int: 2, str: 3}


def target_codes(target: Target) -> Codes:
    """The categories of the rows that have a target."""
    values = target.values[target.present]
    if target.task == "regression":
        return praznik_bins(values)
    return np.unique(values, return_inverse=True)[1].astype(np.int32)  # An Enum's can have gaps.


def kinds_of(table: pl.DataFrame, names: list[str]) -> NDArray[np.uint8]:
    """From the first row where it can tell, as polars is slow to list 100,000 types."""
    kinds = dict(zip(table.columns, map(_KIND_OF_CELL.get, map(type, table.row(0))), strict=True))
    found = list(map(kinds.get, names))
    if None in found:
        found = [
            _KIND_OF_CELL.get(table[name].dtype.to_python(), Kind.REAL) if kind is None else kind
            for name, kind in zip(names, found, strict=True)
        ]
    return np.array(found, np.uint8)


def read_categories(
    table: pl.DataFrame, names: list[str], rows: NDArray[np.intp], runner: Runner
) -> Categories:
    """The categories of these columns in these `rows`.

    Given groups × rows, each group of a column is a feature of its own, column by column.
    """
    kinds, n_groups = kinds_of(table, names), rows.size // rows.shape[-1]
    require_memory(
        table.height * np.array([0.5, 2, 2, 5])[kinds].sum(),
        f"Scoring a table of {table.height:,} × {len(names):,}",
        "Use fewer rows or features, or a larger machine.",
    )

    def read(held: NDArray[np.intp]) -> CategoryBlock:
        some = names[held[0] : held[-1] + 1]
        some = some if len(some) == len(held) else [names[position] for position in held.tolist()]
        return read_block(table, some, kinds[held], rows)

    blocks = []
    for chosen, cells in (
        (kinds == Kind.FLAG, _FLAGS_A_BLOCK),
        ((kinds == Kind.REAL) | (kinds == Kind.WHOLE), _VALUES_A_BLOCK),
        (kinds == Kind.NOMINAL, _VALUES_A_BLOCK),
    ):
        held, size = np.flatnonzero(chosen), max(_FEWEST_COLUMNS, cells // table.height)
        blocks += [held[start:stop] for start, stop in spans(len(held), size)]
    positions = [(held[:, None] * n_groups + np.arange(n_groups)).ravel() for held in blocks]
    return Categories(runner.map(read, blocks, "Reading features"), positions)


def read_block(
    table: pl.DataFrame, names: list[str], kinds: NDArray[np.uint8], rows: NDArray[np.intp]
) -> CategoryBlock:
    """Columns that are all Boolean, all numbers, or all nominal."""
    if kinds[0] == Kind.FLAG:
        cells = table[names].unpivot(variable_name="\0", value_name="cells").to_series(1)
        cells = cells.cast(pl.Int8)
        flags = (cells.fill_null(-1) if cells.has_nulls() else cells).to_numpy()
        return BitBlock.of(_in_rows(flags.reshape(len(names), -1), rows))
    if kinds[0] != Kind.NOMINAL:
        return BitBlock.of(code_numbers(table, names, kinds == Kind.WHOLE, rows))
    codes = _in_rows(dense_ranks([table[name] for name in names]), rows)
    return BitBlock.of(codes) if codes.max() < MOST_BINS else CodeBlock(codes)


def code_numbers(
    table: pl.DataFrame, names: list[str], whole: NDArray[np.bool_], rows: NDArray[np.intp]
) -> NDArray[np.int8]:
    """Columns × rows. A `whole` column of many values is binned too, and its flag is cleared."""
    from polars_tsp._kernels.information.binning import fill_codes

    values, n_groups = numeric_matrix(table, names).T, rows.size // rows.shape[-1]
    if whole.any() and np.fmax.reduce(np.abs(values[whole]), None) >= _LARGEST_EXACT_DOUBLE:
        values = values.copy()
        for position in np.flatnonzero(whole):  # Doubles would merge their categories.
            if cells_of(table, names[position]).drop_nulls().n_unique() <= MOST_BINS:
                ranks = dense_ranks([table[names[position]]])[0]
                values[position] = np.where(ranks < 0, np.nan, ranks)
    values = read_only(_in_rows(values, rows))
    codes = np.empty(values.shape, np.int8)
    infinite = fill_codes(values, whole if n_groups == 1 else whole.repeat(n_groups), codes)
    if infinite >= 0:
        row = f" in row {rows[np.isinf(values[infinite]).argmax()] + 1}" if rows.ndim == 1 else ""
        raise InputError(
            f"Column {names[infinite // n_groups]!r} is infinite{row}, so it cannot be binned. "
            f"Make the cell null, or leave the column out with {ref('exclude')}."
        )
    return codes


def _in_rows(values: NDArray[Any], rows: NDArray[np.intp]) -> NDArray[Any]:
    """A list of rows that is as long as the table is the table's own."""
    if rows.shape == values.shape[1:]:
        return values
    return values.take(rows.ravel(), axis=1).reshape(-1, rows.shape[-1])
