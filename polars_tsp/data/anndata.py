"""Which of AnnData's matrices is read, and what names its genes: alike for an object and a file."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import polars as pl

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.names import find_candidates, find_name
from polars_tsp.data.options import ValueOptions
from polars_tsp.data.words import as_labels

MAIN_LAYER = "X"


def choose_matrix(
    asked: ValueOptions,
    trained: ValueOptions | None,
    layers: Collection[str],
    *,
    has_x: bool,
    has_raw: bool,
) -> ValueOptions:
    """The options with the layer to read, None for X. Unasked, it is the one `trained` on."""
    why = ""
    if trained is not None and asked.layer is None and asked.use_raw is None:
        asked = replace(asked, layer=trained.layer, use_raw=trained.use_raw)
        why = ", on which the signature was learnt"
    layer = None if asked.layer == MAIN_LAYER and MAIN_LAYER not in layers else asked.layer
    if has_raw if asked.use_raw else has_x if layer is None else layer in layers:
        return replace(asked, layer=layer)
    lacking = "raw" if asked.use_raw else "X" if layer is None else f"layer {layer!r}"
    choices = [ref("layer", name) for name in [*layers, *[MAIN_LAYER] * has_x]]
    choices += [ref("use_raw", True)] * has_raw
    remedy = f"Say what to read: {' or '.join(choices)}." if choices else "It holds no values."
    raise InputError(f"The AnnData has no {lacking}{why}. {remedy}")


def gene_names(
    var: Any, column: str | None, needed: Collection[str] | None
) -> tuple[list[str], str | None, list[Note]]:
    """The genes' names, their column of the pandas frame `var`, and a note if that was a guess."""
    own, columns, notes = list(map(str, var.index)), list(map(str, var.columns)), []

    def names_in(position: int) -> list[str]:
        """A gene without a symbol keeps its own name."""
        symbols = as_labels(pl.Series(list(map(str, var.iloc[:, position]))), more=["None"])
        return symbols.fill_null(pl.Series(own)).to_list()

    if column is not None:
        if (position := find_name(columns, column)) is None:
            raise InputError(
                f"The AnnData's var has no {column!r} (given as {ref('gene_symbols')}). "
                f"It has {listing(columns) or 'no columns'}."
            )
        return names_in(position), column, []
    most = len(find_candidates(needed, own, barcodes=False)) if needed else 0
    names = own
    for position, dtype in enumerate(var.dtypes if needed and most < len(needed) else ()):
        if dtype.kind in "Oiu":
            others = names_in(position)
            if (found := len(find_candidates(needed or (), others, barcodes=False))) > most:
                most, names, column = found, others, columns[position]
    if column is not None:
        fact = f"Named the genes by {column!r} of var, which has {most:,} of the signature's."
        notes.append(warning("genes.symbols", fact, f"{ref('gene_symbols')} picks a column."))
    return names, column, notes


def is_anndata(source: object) -> bool:
    return hasattr(source, "obs") and hasattr(source, "var_names")
