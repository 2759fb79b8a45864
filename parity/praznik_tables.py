"""Hypothesis tables for the live praznik tests: ties, gaps, mixed types and unbalanced classes."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from hypothesis import strategies as st
from numpy.typing import NDArray

from parity.comparisons import TARGET

NUMBERS = ("real", "rounded", "counts", "wide counts", "reordered")
EVERY_KIND = (*NUMBERS, "constant", "copy", "logical", "logical", "factor")

seeds = st.integers(-(2**31) + 1, 2**31 - 1)


@st.composite
def tables(
    draw: st.DrawFn,
    kinds: Sequence[str],
    *,
    gaps: bool = False,
    regression: bool = True,
    least_rows: int = 4,
) -> pl.DataFrame:
    """Features of these `kinds`, then `TARGET`. Every class has at least two rows."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.integers(least_rows, 33) | st.integers(60, 140))
    n_classes = draw(st.integers(2, min(5, n_rows // 2)))
    sizes = 2 + rng.multinomial(n_rows - 2 * n_classes, rng.dirichlet(np.ones(n_classes)))
    classes = rng.permutation(np.repeat(np.arange(n_classes), sizes))
    columns: list[pl.Series] = []
    for i, kind in enumerate(draw(st.lists(st.sampled_from(kinds), min_size=2, max_size=10))):
        signal = rng.normal(size=n_rows) + rng.normal(size=n_classes)[classes] * rng.integers(2)
        columns.append(_column(kind, signal, columns, rng).alias(f"g{i}"))
    if gaps:
        columns = [_with_gaps(column, rng) for column in columns]
    if regression and draw(st.integers(0, 3)) == 0:
        target = pl.Series(TARGET, classes + rng.normal(size=n_rows))
    else:
        target = pl.Series(TARGET, [f"class {code}" for code in classes])
    return pl.DataFrame([*columns, target])


def _column(
    kind: str, signal: NDArray[np.float64], earlier: list[pl.Series], rng: np.random.Generator
) -> pl.Series:
    match kind:
        case "rounded":
            return pl.Series(signal.round(rng.integers(2)))
        case "counts":
            return pl.Series(rng.poisson(np.exp(signal.clip(max=1))))
        case "wide counts":
            return pl.Series(rng.poisson(np.exp(signal + 2)))
        case "reordered" if earlier:
            return earlier[-1].gather(rng.permutation(len(signal)))
        case "copy" if earlier:
            return earlier[-1]
        case "constant":
            return pl.Series(np.full(len(signal), 0.1))
        case "logical":
            return pl.Series(signal > 0)
        case "factor":
            levels = list("uvwxy")
            return pl.Series([levels[int(value) % 4] for value in signal], dtype=pl.Enum(levels))
    return pl.Series(signal)


def _with_gaps(column: pl.Series, rng: np.random.Generator) -> pl.Series:
    holes = np.flatnonzero(rng.random(len(column)) < rng.choice([0, 0.1, 0.6]))
    as_nan = column.dtype.is_float() and rng.random() < 0.5
    return column.clone().scatter(holes, np.nan if as_nan else None)
