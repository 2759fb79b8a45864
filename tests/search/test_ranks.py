import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from polars_tsp._core.parallel import Runner
from polars_tsp.search.ranks import Ranks
from tests.naive import search as naive

AWKWARD = st.sampled_from([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, 2.5, -3.0, 5e-324])
tables = arrays(np.float64, st.tuples(st.integers(1, 35), st.integers(2, 9)), elements=AWKWARD)


@given(tables, st.integers(1, 3))
def test_ranks_are_doubled_average_ranks(values, threads):
    ranks = Ranks.of(values, Runner(threads))
    expected = [[2 * (rank or 0) for rank in naive.average_ranks(list(row))] for row in values]
    assert ranks.doubled[:, : len(values)].T.tolist() == expected
    assert ranks.has_gaps == np.isnan(values).any()
    present = [[rank for rank in row if rank] for row in expected]
    assert ranks.has_ties == any(len(set(row)) < len(row) for row in present)


@given(tables)
def test_ranks_compare_as_their_values_do(values):
    a, b = np.indices((values.shape[1],) * 2).reshape(2, -1)
    rows = np.arange(len(values))[::-2]
    first, second = values[rows][:, a], values[rows][:, b]
    expected = np.where(np.isnan(first) | np.isnan(second), -1, first >= second)
    assert (Ranks.of(values, Runner()).take(rows).compare(a, b) == expected).all()
