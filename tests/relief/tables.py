"""Random tables for the Relief tests. The target is `y`."""

import numpy as np
import polars as pl
from hypothesis import strategies as st

KINDS = ("real", "count", "boolean", "nominal")
LEVELS = pl.Enum(["p", "q", "unused", "r"])

SEEDS = st.integers(0, 2**31 - 1)


def make_table(seed, n_rows, kinds=KINDS, *, missing=0.0, classes=2):
    """`classes=0` gives a numeric target. Classes are unbalanced, with at least 3 rows each."""
    rng = np.random.default_rng(seed)
    makers = {
        "real": lambda: pl.Series(rng.normal(size=n_rows)),
        "count": lambda: pl.Series(rng.integers(0, 4, n_rows) ** 3),
        "boolean": lambda: pl.Series(rng.random(n_rows) < 0.5),
        "nominal": lambda: pl.Series(rng.choice(["p", "q", "r"], n_rows).tolist(), dtype=LEVELS),
    }
    columns = {}
    for f, kind in enumerate(kinds):
        gaps = rng.random(n_rows) < missing
        gaps[rng.integers(n_rows)] = False
        columns[f"x{f}"] = makers[kind]().scatter(np.flatnonzero(gaps), None)
    if not classes:
        return pl.DataFrame({**columns, "y": rng.normal(size=n_rows)})
    rest = rng.choice(classes, n_rows - 3 * classes, p=rng.dirichlet([2] * classes))
    return pl.DataFrame({**columns, "y": rng.permutation([*list(range(classes)) * 3, *rest])})


@st.composite
def tables(draw, estimator, least_rows=9, most_rows=40):
    kinds = st.lists(st.sampled_from(KINDS), min_size=2, max_size=5)
    return make_table(
        draw(SEEDS),
        draw(st.integers(least_rows, most_rows)),
        draw(kinds | st.sampled_from([["boolean"] * 4, ["boolean"] * 33, KINDS * 9])),
        missing=draw(st.sampled_from([0, 0, 0.2])),
        classes=0 if estimator.startswith("RRelief") else draw(st.integers(2, 3)),
    )


def k_option(estimator, k):
    """The option that sets the estimator's k, if it has one."""
    if estimator.endswith("bestK") or estimator in (
        "Relief",
        "ReliefKukar",
        "MyopicReliefF",
        "MultiSURF",
    ):
        return {}
    return {"k_nearest_equal" if estimator.endswith("equalK") else "k_nearest_exp_rank": k}
