from math import comb

import numpy as np
import polars as pl
import pytest

from polars_tsp.pairs import transform
from polars_tsp.pairs.numbering import members
from tests.naive import pairs as naive


def one_row(n_columns):
    return pl.DataFrame(np.zeros((1, n_columns)))


def test_members_follow_prazniks_order():
    first, second = members(np.arange(1, comb(40, 2) + 1))
    assert list(zip(first, second, strict=True)) == naive.all_pairs(range(40))


def test_members_are_exact_at_the_largest_width():
    last = comb(999_999, 2)
    assert np.array(members(np.array([last, last + 1]))).T.tolist() == [
        [999_997, 999_998],
        [0, 999_999],
    ]


@pytest.mark.parametrize(
    ("n_columns", "seed", "labels"),
    [(100, 42, ["T4159", "T1220", "T348", "T2381", "T3658"]), (20_000, 27, ["T13029793"])],
)
def test_a_seed_draws_rs_sample_and_never_hangs(n_columns, seed, labels):
    assert transform(one_row(n_columns), sep=None, sample=len(labels), seed=seed).columns == labels


def test_a_sample_reaches_past_two_to_the_31_pairs():
    labels = transform(one_row(70_000), sep=None, sample=200, seed=1).columns
    numbers = [int(label[1:]) for label in labels]
    assert 2**31 < max(numbers) <= comb(70_000, 2)
    assert np.mean(numbers) == pytest.approx(comb(70_000, 2) / 2, rel=0.15)


def test_samples_without_a_seed_differ():
    assert transform(one_row(100), sample=9).columns != transform(one_row(100), sample=9).columns
