"""Long tables, with a row for each sample and gene."""

from dataclasses import replace

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.frames import level_codes
from polars_tsp.data.names import find_name
from polars_tsp.data.vocabulary import names_a_place, names_features
from polars_tsp.io.layout import Layout, Notes
from polars_tsp.io.parse.cells import require_room
from polars_tsp.io.parse.table import Table, frame_of, unknown_name

_MOST_COLUMNS = 40


def pivoted(table: Table, id: int | None, layout: Layout, notes: Notes) -> Table | None:
    """The table with a row a sample and the ids first, if it is long."""
    if len(table.names) > _MOST_COLUMNS:
        return None
    roles = {find_name(table.names, name) for _, name in layout.roles}
    id = _beside_genes(table, roles) if id is None else id
    if id is None or 3 * (n_samples := (ids := table.text(id)).n_unique()) > 2 * table.height:
        return None
    n_pairs = [_n_pairs(ids, table.text(p)) for p in range(len(table.names))]
    varying = [p for p, n in enumerate(n_pairs) if n > n_samples]
    is_text = table.is_text()
    # Each gene is in most samples, unlike a well or a remark.
    crossed = [
        p
        for p in varying
        if p not in roles
        and (is_text[p] or names_features(table.names[p]))
        and n_pairs[p] >= max(min(2, n_samples), n_samples / 4) * table.text(p).n_unique()
    ]
    genes = [p for p in crossed if n_pairs[p] == table.height]
    values = [
        p for p in varying if not (is_text[p] or p in crossed or names_a_place(table.names[p]))
    ]
    if not crossed or not values:
        return None
    if layout.measure is not None:
        if (measure := find_name(table.names, layout.measure)) is None:
            raise unknown_name(table.source, layout.measure, "measure", table.names)
        values = [measure]
    if len(genes) != 1 or len(values) != 1:
        raise _unclear(table, id, genes, values, crossed)
    gene, value = genes[0], values[0]
    notes.warn(
        "long",
        f"Read {table.source} as a long table: {table.names[value]!r} for each "
        f"{table.names[id]!r} and {table.names[gene]!r}.",
    )
    first = ids.is_first_distinct().arg_true().to_numpy()
    kept = table.select([id, *(p for p in range(len(is_text)) if p != id and p not in varying)])
    kept = kept.take(first)
    names = table.text(gene)
    distinct = names.unique(maintain_order=True)
    require_room(24 * n_samples * len(distinct), table.source, "Turning")
    source_rows = np.full((len(distinct), n_samples), np.nan)
    source_rows[level_codes(names), level_codes(ids)] = np.arange(table.height)
    spread = table.columns[value].gather(
        pl.Series(source_rows.ravel(), nan_to_null=True).cast(pl.UInt32)
    )
    columns = [spread.slice(start, n_samples) for start in range(0, spread.len(), n_samples)]
    return replace(kept, names=[*kept.names, *distinct], columns=[*kept.columns, *columns])


def _beside_genes(table: Table, roles: set[int | None]) -> int | None:
    """The samples' column, as the one that repeats for each of the genes in another."""
    repeats = {
        p: text
        for p, is_text in enumerate(table.is_text())
        if is_text and p not in roles and 2 * (text := table.text(p)).n_unique() <= table.height
    }
    for gene in (p for p in repeats if names_features(table.names[p])):
        for other, text in repeats.items():
            n_cells = text.n_unique() * repeats[gene].n_unique()
            if other != gene and n_cells <= 2 * _n_pairs(text, repeats[gene]) == 2 * table.height:
                return other
    return None


def _n_pairs(a: pl.Series, b: pl.Series) -> int:
    return frame_of([a, b]).n_unique()


def _unclear(
    table: Table, id: int, genes: list[int], values: list[int], crossed: list[int]
) -> InputError:
    def named(positions: list[int]) -> str:
        return listing(table.names[p] for p in positions)

    if not genes:
        remedy = f"A sample has several rows for one {named(crossed[:1])}: merge those first."
    elif len(genes) > 1:
        remedy = f"Any of {named(genes)} could name the genes: {ref('exclude')} the others."
    else:
        remedy = f"Any of {named(values)} could be the values: choose with {ref('measure')}."
    return InputError(
        f"{table.source} is a long table, with {counted(table.height, 'row')} that repeat the "
        f"ids in {table.names[id]!r}. {remedy} Or, if each row is a sample, give another "
        f"{ref('id')}."
    )
