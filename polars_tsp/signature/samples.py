"""What a signature reads from a table of new samples, and what it writes beside their ids."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._checks import did_you_mean, listing
from polars_tsp.errors import InputError, ref, warn
from polars_tsp.study.frames import is_nominal, numeric_matrix
from polars_tsp.study.ids import is_identifier
from polars_tsp.study.words import refuse_spoilt_numbers


def read_genes(table: pl.DataFrame, genes: list[str]) -> NDArray[np.float64]:
    """Rows × genes, with NaN for a missing value and for all values of an absent gene."""
    columns = set(table.columns)
    filled = [gene for gene in genes if gene in columns and _has_numbers(table.get_column(gene))]
    values = np.full((table.height, len(genes)), np.nan)
    if filled:
        values[:, np.isin(genes, filled)] = numeric_matrix(table, filled)
    if absent := [gene for gene in genes if gene not in columns]:
        warn(_explain_absence(absent, len(genes), table.columns))
    return values


def id_columns(table: pl.DataFrame, known: Sequence[str], others: Sequence[str]) -> list[str]:
    """The `known` id columns that the table has, or else its text that differs in each row."""
    return [name for name in known if name in table.columns] or [
        name
        for name, dtype in zip(table.columns, table.dtypes, strict=True)
        if is_nominal(dtype)
        and name not in others
        and is_identifier(pl.Series("id", table.get_column(name), dtype=pl.String))
    ]


def beside(ids: list[pl.Series], results: pl.DataFrame) -> pl.DataFrame:
    """The ids, then the results. An id column that is named like a result gains a trailing `_`."""
    taken, columns = {*(column.name for column in ids), *results.columns}, {}
    for column in ids:
        name = column.name
        if name in results.columns:
            while name in taken:
                name += "_"
            taken.add(name)
        columns[name] = column
    return pl.DataFrame(columns | results.to_dict())


def _has_numbers(column: pl.Series) -> bool:
    """False for an empty column, to which a reader may have given any type."""
    if column.null_count() == column.len():
        return False
    if column.dtype.is_numeric():
        return True
    if column.dtype == pl.String:
        remedy = "Fix the cell, or empty it if the value is missing."
        refuse_spoilt_numbers(column.alias("cells"), column.name, remedy)
    example = next(cell for cell in column if cell is not None)
    raise InputError(
        f"Column {column.name!r} is in a pair, but has type {column.dtype} and holds "
        f"{example!r}. Give it numbers, and leave missing ones empty."
    )


def _explain_absence(absent: list[str], n_genes: int, columns: list[str]) -> str:
    if len(absent) < n_genes:
        return (
            f"The table lacks {len(absent):,} of the signature's {n_genes:,} genes, whose rules "
            f"abstain: {listing(absent)}."
        )
    return (
        f"No sample is classified: the table has none of the signature's genes, such as "
        f"{listing(absent[:2])}. Its columns are {listing(columns, most=4)}. Give one column a "
        f"gene, named as in training, or read genes in rows with {ref('features_in_rows')}."
        f"{did_you_mean(absent[0], columns)}"
    )
