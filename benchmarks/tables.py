"""The tables that are measured. Each has its target in `class`."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp import read_table


def bcr_abl() -> pl.DataFrame:
    """79 B-lineage samples, BCR/ABL or NEG, by 12,625 probes. See data/CREDITS.md."""
    table = read_table(Path(__file__).parent / "data/all.csv.gz")
    rows = (table["lineage"] == "B") & table["mol"].is_in(["BCR/ABL", "NEG"])
    return table.filter(rows).drop("lineage", "age").rename({"mol": "class"})


def noise(rows: int, columns: int, *, classes: int = 2, missing: float = 0) -> pl.DataFrame:
    """Standard normal values: the hard case, as no pair is nearly constant."""
    random = np.random.default_rng(1)
    values = random.standard_normal((columns, rows))
    if missing:
        values[random.random(values.shape) < missing] = np.nan
    return _labelled(values, classes)


def sparse_counts(rows: int, columns: int) -> pl.DataFrame:
    """Poisson counts with log-normal means, half of them then set to zero."""
    random = np.random.default_rng(1)
    counts = random.poisson(random.lognormal(1, 1, (columns, 1)), (columns, rows))
    return _labelled(counts * (random.random(counts.shape) < 0.5), 2)


def flags(rows: int, columns: int) -> pl.DataFrame:
    return _labelled(np.random.default_rng(1).random((columns, rows)) < 0.5, 2)


def perfect_pairs(rows: int, columns: int) -> pl.DataFrame:
    """Half the columns are high in one class and half in the other: their pairs all tie."""
    values = np.random.default_rng(1).random((columns, rows))
    return _labelled(values + (np.arange(columns)[:, None] + np.arange(rows)) % 2, 2)


def planted(table: pl.DataFrame) -> pl.DataFrame:
    """With ten features that are higher in one class."""
    return table.with_columns(pl.nth(range(10)) + 2 * (pl.col("class") == "c0"))


def with_amounts(table: pl.DataFrame) -> pl.DataFrame:
    """With positive amounts in place of the classes, and somewhat like them."""
    noise = pl.Series(np.random.default_rng(2).exponential(size=table.height))
    return table.with_columns((pl.col("class") == "c0").cast(pl.Float64) + noise)


def _labelled(by_column: NDArray[Any], classes: int) -> pl.DataFrame:
    # Copies, as in a table that was read: polars hands out neighbouring columns at no cost.
    columns = [pl.Series(f"g{i}", v.copy(), nan_to_null=True) for i, v in enumerate(by_column)]
    labels = pl.Series("class", [f"c{row % classes}" for row in range(by_column.shape[1])])
    return pl.DataFrame([*columns, labels])
