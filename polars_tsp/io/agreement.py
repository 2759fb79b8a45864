"""What the tables of one study must have in common: their direction, and their codes."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import cells_of
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.survival.status import status_levels
from polars_tsp.data.units import could_be_cycles
from polars_tsp.data.words import text_as_numbers
from polars_tsp.io.layout import Layout

_MOST_GENES, _MOST_ROWS, _LEAST_GENES = 500, 100, 3
_STANDARD_ERRORS = 3.5
_OPPOSED = -0.3  # Enough where only one of two tables lies in the range of cycles.
_MOST_CLASSES = 10


def require_one_direction(tables: Mapping[str, FeatureMatrix], are_negated: bool) -> None:
    """Refuse qPCR cycles beside expression, in which each pair would speak for the other class."""
    values = {name: _some_values(X) * (-1 if are_negated else 1) for name, X in tables.items()}
    are_cycles = {name: could_be_cycles(each) for name, each in values.items()}
    base = min(values, key=are_cycles.__getitem__)
    opposed = [
        name
        for name, own in values.items()
        if _are_opposed(own, values[base], are_cycles[name] != are_cycles[base])
    ]
    if opposed:
        units = ",".join("ct" if name in opposed else "expression" for name in tables)
        raise InputError(
            f"The order of the genes in {listing(opposed)} is the reverse of that in {base!r}. If "
            "higher means less in the former, as with qPCR cycles, pass "
            f"{ref('table_units', units)}. If higher means more in every table, pass "
            f"{ref('units', 'expression')}."
        )


def require_one_coding(tables: Mapping[str, Dataset], layout: Layout) -> None:
    """Refuse classes or statuses that one table writes in another way than the rest."""
    column = layout.event or layout.target
    if column is None:
        return
    levels = {
        name: status_levels(cells_of(table.obs, column))
        for name, table in tables.items()
        if column in table.obs.columns
    }
    for (first, ours), (second, theirs) in combinations(levels.items(), 2):
        is_shifted = sorted([ours, theirs]) == [["0", "1"], ["1", "2"]]
        if is_shifted or (layout.event is None and _are_unrelated(ours, theirs, levels.values())):
            raise InputError(
                f"{column!r} holds {listing(ours)} in {first!r}, but {listing(theirs)} in "
                f"{second!r}. Write it alike in all tables."
            )


def _are_unrelated(a: list[str], b: list[str], tables: Iterable[list[str]]) -> bool:
    """Whether two tables each have classes to compare, and no table has one of both."""
    are_classes = all(2 <= len(each) <= _MOST_CLASSES for each in (a, b))
    if not (are_classes and text_as_numbers(pl.Series([*a, *b])).has_nulls()):
        return False
    return all(set(own).isdisjoint(a) or set(own).isdisjoint(b) for own in tables)


def _some_values(X: FeatureMatrix) -> NDArray[np.float64]:
    rows = np.arange(0, X.shape[0], X.shape[0] // _MOST_ROWS + 1)
    return X.named(X.names[:: len(X.names) // _MOST_GENES + 1]).take(rows).dense()


def _are_opposed(a: NDArray[np.float64], b: NDArray[np.float64], is_suspect: bool) -> bool:
    """By Spearman's correlation between the genes' levels in the two tables."""
    means = [np.ma.masked_invalid(each).mean(axis=0).filled(np.nan) for each in (a, b)]
    levels = pl.DataFrame(means, ["a", "b"], orient="col").drop_nans()
    if levels.height < _LEAST_GENES:
        return False
    correlation = levels.select(pl.corr("a", "b", method="spearman")).item()
    limit = -_STANDARD_ERRORS / (levels.height - 1) ** 0.5
    return bool(correlation < (max(limit, _OPPOSED) if is_suspect else limit))
