import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polars_tsp.pairs import transform
from polars_tsp.pairs.scaling import standardize, standardize_lazily
from tests.naive import pairs as naive


@given(st.integers(0, 2**32), st.integers(1, 60), st.integers(0, 8), st.sampled_from([0, 1e6]))
def test_arrays_and_expressions_match_exact_sums_to_the_bit(seed, n_rows, digits, offset):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(offset, 2, (n_rows, 4)).round(digits)
    matrix[rng.random(matrix.shape) < 0.1] = np.nan
    expected = np.array([naive.standardize(column.tolist()) for column in matrix.T]).T
    np.testing.assert_array_equal(standardize(matrix), expected)
    lazy = standardize_lazily(pl.LazyFrame(matrix).fill_nan(None), pl.all())
    np.testing.assert_array_equal(lazy.collect().to_numpy(), expected)


@pytest.mark.parametrize("lazy", [False, True])
def test_columns_with_the_same_values_keep_their_ties(lazy):
    rng = np.random.default_rng(1)
    counts = rng.poisson(2, 301) / 10
    table = pl.DataFrame({f"g{i}": rng.permutation(counts) for i in range(8)})
    scaled = transform(table.lazy() if lazy else table, scale=True)
    assert scaled.lazy().collect().equals(transform(table))


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("flat", [[0.1] * 3, [None, 1.0, None], [1.0, 2.0, float("inf")]])
def test_a_column_without_a_finite_spread_is_incomparable(lazy, flat):
    table = pl.DataFrame({"a": [1, 2, 3], "b": flat})
    scaled = transform(table.lazy() if lazy else table, scale=True)
    assert scaled.lazy().collect()["a__b"].to_list() == [None] * 3
