"""Small random tables for the tests of the pair search."""

import numpy as np
import polars as pl
from hypothesis import strategies as st


def random_values(seed, n_rows, n_columns, *, levels=None, missing=0.0):
    """Normal values, or whole numbers under `levels` (many ties), with a share missing."""
    random = np.random.default_rng(seed)
    shape = (n_rows, n_columns)
    values = (
        random.normal(size=shape) if levels is None else random.integers(0, levels, shape) * 1.0
    )
    values[random.random(shape) < missing] = np.nan
    return values


def random_labels(seed, n_rows, n_classes):
    """Unbalanced classes, none of them empty."""
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(n_classes, 2.0))
    rest = random.choice(n_classes, n_rows - n_classes, p=shares)
    return random.permutation([*range(n_classes), *rest]).astype(np.int16)


def permuted(labels, count):
    """The labels, then `count - 1` shuffles of them."""
    random = np.random.default_rng(count)
    return np.array([labels, *(random.permutation(labels) for _ in range(count - 1))])


def as_frame(values, labels, **other_columns):
    """Features `g0`, `g1`, ... and the target `y`."""
    features = {f"g{i}": column for i, column in enumerate(values.T)}
    return pl.DataFrame({**features, "y": labels, **other_columns})


@st.composite
def search_problems(draw, most_rows=40, most_columns=12):
    """Values and labels."""
    seed, n_rows = draw(st.integers(0, 2**31)), draw(st.integers(5, most_rows))
    values = random_values(
        seed,
        n_rows,
        draw(st.integers(2, most_columns)),
        levels=draw(st.sampled_from([None, 2, 5])),
        missing=draw(st.sampled_from([0.0, 0.0, 0.1, 0.6])),
    )
    return values, random_labels(seed, n_rows, draw(st.sampled_from([2, 2, 3, 5])))


search_options = st.fixed_dictionaries(
    {
        "k": st.sampled_from([1, 2, 3, 7, 100]),
        "disjoint": st.booleans(),
        "both_orders": st.booleans(),
        "tie_break": st.sampled_from(["margin", "order"]),
    }
)
