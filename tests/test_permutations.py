import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polars_tsp.stats.permutations import draw_permutations, p_values
from polars_tsp.stats.r_random import RStream


def naive_sample(stream, items):
    items, drawn = list(items), []
    while items:
        position = stream.index(len(items))
        drawn.append(items[position])
        items[position] = items[-1]
        items.pop()
    return drawn


@given(st.lists(st.integers(0, 3), min_size=1, max_size=40), st.integers(-(10**9), 10**9))
def test_strata_are_shuffled_in_turn_as_r_would(strata, seed):
    groups = np.array([list(dict.fromkeys(strata)).index(s) for s in strata], dtype=np.int32)
    stream, twin = RStream(seed), RStream(seed)
    for order in draw_permutations(stream, groups, 3):
        for group in range(groups.max() + 1):
            rows = np.flatnonzero(groups == group)
            assert order[rows].tolist() == naive_sample(twin, rows)
    assert stream.uniform() == twin.uniform()


def test_a_shuffle_longer_than_the_buffer_of_random_words():
    assert RStream(3).shuffles([70_000], 1)[0].tolist() == naive_sample(RStream(3), range(70_000))


def test_p_values_count_equals_up_to_rounding():
    null = np.array([0.3, 0.1, -np.inf, np.nan])
    observed = np.array([0.1 + 0.2, 0.31, np.nan, -5.0])
    assert p_values(observed, null).tolist() == pytest.approx([2 / 5, 1 / 5, 1, 3 / 5])
