"""What a signature reads from a table of new samples, and what it writes beside their ids."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from polars_tsp._core.checks import did_you_mean, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.columns import Columns, column_names
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.frames import cells_of, is_nominal, schema_of
from polars_tsp.data.identifiers import is_identifier
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import match_names, unused_name
from polars_tsp.data.options import ValueOptions
from polars_tsp.data.words import check_numeric
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.ranks import pair_signs


@dataclass(frozen=True)
class NewSamples:
    dataset: Dataset
    """Its features are the genes asked for, with NaN for all values of an absent one."""
    columns: dict[str, str]
    """Each gene that the table has → its name there."""
    notes: list[Note]
    source: FeatureMatrix
    """All the table's features."""

    @classmethod
    def of(
        cls,
        frame: Source,
        genes: list[str],
        asked: ValueOptions | None = None,
        trained: ValueOptions | None = None,
    ) -> Self:
        data = convert(frame, asked, needed=genes, trained=trained)
        schema, wanted = data.X.schema, set(genes)
        known = [name for name, dtype in schema.items() if name in wanted or dtype.is_numeric()]
        matches = match_names(genes, known)
        columns = matches.found
        if 2 * len(columns) < len(genes) and data.has_raw and not data.use_raw:
            raise InputError(
                f"The table has only {len(columns):,} of the signature's {len(genes):,} genes. Its "
                f"`raw` may have them all: read that with {ref('use_raw', True)}."
            )
        if genes and not columns:
            raise InputError(
                f"The table has none of the signature's genes, such as {listing(genes[:2])}. Its "
                f"columns are {listing(schema, most=4)}. Give one column a gene, named as in "
                f"training, or read genes in rows with {ref('features_in_rows')}."
                f"{did_you_mean(genes[0], schema)}"
            )
        respelt = matches.sentence("genes")
        notes = [warning("genes.respelt", respelt)] if respelt else []
        if absent := [gene for gene in genes if gene not in columns]:
            fact = (
                f"The table lacks {len(absent):,} of the signature's {len(genes):,} genes: "
                f"{listing(absent)}."
            )
            advice = f"A prediction needs half of them. Fit again with {ref('platform')}."
            notes.append(warning("genes.absent", fact, advice * (2 * len(absent) > len(genes))))
        filled = {
            gene: name
            for gene, name in columns.items()
            if schema[name].is_numeric() or _refuse_unless_empty(data.X.table(), name)
        }
        values = np.full((data.X.shape[0], len(genes)), np.nan)
        if filled:
            values[:, [gene in filled for gene in genes]] = data.X.named([*filled.values()]).dense()
        return cls(replace(data, X=FeatureMatrix(genes, values)), columns, notes, data.X)

    @property
    def values(self) -> Reals:
        return np.asarray(self.dataset.X.values)

    def values_of(self, genes: Sequence[str]) -> Reals:
        """Rows × genes. Those not asked for at first count if they are numbers and named alike."""
        own = {gene: self.values[:, at] for at, gene in enumerate(self.dataset.names)}
        if others := [gene for gene in genes if gene not in own]:
            schema = self.source.schema
            if others := [gene for gene in others if gene in schema and schema[gene].is_numeric()]:
                own |= zip(others, self.source.named(others).dense().T, strict=True)
        absent = np.full(len(self.values), np.nan)
        return np.transpose([own.get(gene, absent) for gene in genes])

    def ids(self, given: Columns, known: Sequence[str], others: Collection[str]) -> list[pl.Series]:
        """Those `given`, or the `known` ones, or else the text that differs in each row."""
        table = self.dataset.obs
        if given is not None:
            return [table.get_column(name) for name in column_names(table.schema, given, "ids")]
        taken = {*others, *self.columns.values()}
        names = [name for name in known if name in table.columns] or [
            name
            for name, dtype in schema_of(table).items()
            if is_nominal(dtype) and name not in taken and is_identifier(cells_of(table, name))
        ]
        return [table.get_column(name) for name in names]


def compare_genes(
    values: Reals, genes: list[str], rules: Sequence[tuple[Any, ...]]
) -> tuple[list[str], Reals]:
    """The rules' names, and rows × rules of sign(a − b), which is NaN if a value is missing."""
    at = {gene: position for position, gene in enumerate(genes)}
    a, b = (values[:, [at[rule[end]] for rule in rules]] for end in (0, 1))
    return [f"{rule[0]} > {rule[1]}" for rule in rules], pair_signs(a, b)


def beside(ids: list[pl.Series], results: pl.DataFrame) -> pl.DataFrame:
    """The ids, then the results. An id column that is named like a result gains a trailing `_`."""
    taken, columns = {*(column.name for column in ids), *results.columns}, {}
    for column in ids:
        name = column.name
        if name in results.columns:
            taken.add(name := unused_name(name, taken))
        columns[name] = column
    return pl.DataFrame(columns | results.to_dict())


def plain_cells(column: pl.Series) -> list[Any]:
    """The cells as values that JSON can hold."""
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column.to_list()
    return column.alias("").cast(pl.Float64 if column.dtype.is_numeric() else pl.String).to_list()


def _refuse_unless_empty(table: pl.DataFrame, name: str) -> bool:
    """A reader may have given an empty column any type."""
    column = cells_of(table, name)
    if column.null_count() == column.len():
        return False
    if column.dtype == pl.String:
        check_numeric(column, name, "Fix the cell, or empty it if the value is missing.")
    raise InputError(
        f"Column {name!r} is in a pair, but has type {column.dtype} and holds "
        f"{column.drop_nulls()[0]!r}. Give it numbers, and leave missing ones empty."
    )
