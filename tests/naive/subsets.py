"""Every pair's score in a subset of the rows, one pair at a time."""

import itertools
import math

import numpy as np

from tests.naive.adjusted import design_matrix, left_of
from tests.naive.search import likelihood_ratio


def subset_scores(values, rows, target, strata, weights):
    """{(a, b): the better score of a > b and b > a}, with a < b."""
    design = design_matrix(strata, np.empty((len(rows), 0)))

    def score(side):
        if target.dtype == bool:
            return math.log(likelihood_ratio(side.tolist(), target.tolist())) / len(rows)
        left = left_of(side * 1.0, design, weights)[:, 0]
        squares = weights @ left**2
        return (weights @ (left * target)) ** 2 / squares / 2 if squares > 1e-9 else 0.0

    own = values[rows].T
    return {
        (a, b): max(score(own[a] > own[b]), score(own[b] > own[a]))
        for a, b in itertools.combinations(range(len(own)), 2)
    }
