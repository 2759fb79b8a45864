import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from polars_tsp.information.binning import praznik_bins
from tests.naive import information as naive


@given(
    st.lists(st.integers(-3, 10).map(float) | st.floats(-5, 5) | st.none(), min_size=1, max_size=70)
)
def test_matches_naive_twin(values):
    expected = [-1 if code is None else code for code in naive.bins(values)]
    vector = np.array(values, dtype=float)
    assert praznik_bins(vector).tolist() == expected


def test_a_range_as_wide_as_the_doubles():
    assert praznik_bins(np.array([-1.7e308, -1e307, 1e307, 1.7e308])).tolist() == [0, 0, 1, 1]
