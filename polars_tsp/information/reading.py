"""From a frame to categories, as praznik reads each type of column."""

from enum import IntEnum
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.parallel import Runner, block_length, spans
from polars_tsp._kernels.information import MOST_BINS
from polars_tsp.data.frames import cells_of, numeric_matrix, python_types
from polars_tsp.data.labels import refuse_lookalike_labels
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.options import Task
from polars_tsp.information.binning import praznik_bins, read_only
from polars_tsp.information.blocks import BitBlock, Categories, CategoryBlock, CodeBlock
from polars_tsp.pairs.columns import dense_ranks
from polars_tsp.stats.arrays import Codes
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.columns import infer_task
from polars_tsp.study.outcomes.reading import target_of

_FEWEST_COLUMNS = 16
_LARGEST_EXACT_DOUBLE = 2**53


class Kind(IntEnum):
    FLAG = 0
    REAL = 1
    WHOLE = 2
    NOMINAL = 3
    UNKNOWN = 4


_KIND_OF_CELL = {bool: Kind.FLAG, float: Kind.REAL, int: Kind.WHOLE, str: Kind.NOMINAL}


def target_codes(target: Outcome) -> Codes:
    """The categories of the rows that have a target."""
    values = target.values[target.present]
    if target.task == "regression":
        return praznik_bins(values)
    return np.unique(values, return_inverse=True)[1].astype(np.int32)  # An Enum's can have gaps.


def group_codes(target: pl.Series, task: Task | None) -> Codes:
    """As in `scores`, but small classes are usual in a group, and raise no warning."""
    if (task or infer_task(target, target.name)) == "regression":
        return target_codes(target_of(target, "regression"))
    if target.dtype == pl.String:
        refuse_lookalike_labels(target.unique().sort(), target.name)
    return target.rank("dense").to_numpy().astype(np.int32) - 1


def kind_of(dtype: pl.DataType) -> Kind:
    return _KIND_OF_CELL.get(dtype.to_python(), Kind.REAL)


def plain_kinds(table: pl.DataFrame) -> NDArray[np.uint8]:
    """Unknown for all but floats, integers, flags and text."""
    kinds = map(_KIND_OF_CELL.get, python_types(table), repeat(Kind.UNKNOWN))
    return np.frombuffer(bytearray(kinds), np.uint8)


def kinds_of(table: pl.DataFrame, names: list[str]) -> NDArray[np.uint8]:
    if not names:
        return np.empty(0, np.uint8)
    kinds = plain_kinds(table[names])
    for at in np.flatnonzero(kinds == Kind.UNKNOWN).tolist():
        kinds[at] = kind_of(table[names[at]].dtype)
    return kinds


def read_categories(
    table: pl.DataFrame,
    names: list[str],
    kinds: NDArray[np.uint8],
    rows: NDArray[np.intp],
    runner: Runner,
) -> Categories:
    """The categories of these columns in these `rows`."""
    _require_room(np.array([0.5, 2, 2, 5])[kinds].sum(), table.height, len(names))

    def read(held: NDArray[np.intp]) -> CategoryBlock:
        some = names[held[0] : held[-1] + 1]
        some = some if len(some) == len(held) else [names[position] for position in held.tolist()]
        return read_block(table, some, kinds[held], rows)

    blocks = []
    for chosen, share in (
        (kinds == Kind.FLAG, 1 / 2),
        ((kinds == Kind.REAL) | (kinds == Kind.WHOLE), 1 / 16),
        (kinds == Kind.NOMINAL, 1 / 16),
    ):
        held, size = np.flatnonzero(chosen), max(_FEWEST_COLUMNS, block_length(table.height, share))
        blocks += [held[start:stop] for start, stop in spans(len(held), size)]
    return Categories(runner.map(read, blocks, "Reading features"), blocks)


def read_matrix(X: FeatureMatrix, rows: NDArray[np.intp], runner: Runner) -> Categories:
    """The same of an array. Of a sparse one, only a block of columns is dense at a time."""
    (n_rows, n_columns), values = X.shape, X.values
    _require_room(2 * n_columns, n_rows, n_columns)
    values = values if isinstance(values, np.ndarray) else values[:].tocsc()

    def read(held: NDArray[np.intp]) -> CategoryBlock:
        part = values[:, (span := slice(held[0], held[-1] + 1))]
        part = np.asarray(part if isinstance(part, np.ndarray) else part.toarray(), np.float64)
        whole = np.full(len(held), values.dtype.kind in "iu")
        return BitBlock.of(code_values(part.T, X.names[span], whole, rows))

    size = max(_FEWEST_COLUMNS, block_length(n_rows, 1 / 16))
    blocks = [np.arange(*span) for span in spans(n_columns, size)]
    return Categories(runner.map(read, blocks, "Reading features"), blocks)


def _require_room(bytes_a_row: float, n_rows: int, n_columns: int) -> None:
    require_memory(
        n_rows * bytes_a_row,
        f"Scoring a table of {n_rows:,} × {n_columns:,}",
        "Use fewer rows or features, or a larger machine.",
    )


def read_block(
    table: pl.DataFrame, names: list[str], kinds: NDArray[np.uint8], rows: NDArray[np.intp]
) -> CategoryBlock:
    """Columns that are all Boolean, all numbers, or all nominal.

    Given groups × rows, each group of a column is a feature of its own.
    """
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
    values = numeric_matrix(table, names).T
    if whole.any() and np.fmax.reduce(np.abs(values[whole]), None) >= _LARGEST_EXACT_DOUBLE:
        values = values.copy()
        for position in np.flatnonzero(whole):  # Doubles would merge their categories.
            if cells_of(table, names[position]).drop_nulls().n_unique() <= MOST_BINS:
                ranks = dense_ranks([table[names[position]]])[0]
                values[position] = np.where(ranks < 0, np.nan, ranks)
    return code_values(values, names, whole, rows)


def code_values(
    values: NDArray[np.float64], names: list[str], whole: NDArray[np.bool_], rows: NDArray[np.intp]
) -> NDArray[np.int8]:
    from polars_tsp._kernels.information.binning import fill_codes

    values, n_groups = read_only(_in_rows(values, rows)), rows.size // rows.shape[-1]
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
    if rows.shape == values.shape[1:] and (rows[1:] > rows[:-1]).all():
        return values
    return values.take(rows.ravel(), axis=1).reshape(-1, rows.shape[-1])
