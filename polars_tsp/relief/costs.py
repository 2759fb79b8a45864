"""How much each class's neighbours count, given the classes' sizes and the cost of errors."""

from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from polars_tsp.relief.tuning import Tuning
from polars_tsp.stats.arrays import Indices, Reals

Costs: TypeAlias = Literal[
    "none", "expected", "average", "expected_shares", "average_shares", "kukar", "sampling"
]


def class_factors(class_sizes: Indices, kind: Costs, settings: Tuning) -> Reals:
    """At [y, c], what the mean difference from class c adds for a target of class y."""
    return _class_factors(tuple(class_sizes.tolist()), kind, settings)


@lru_cache(maxsize=4)
@np.errstate(divide="ignore", invalid="ignore")
def _class_factors(class_sizes: tuple[int, ...], kind: Costs, settings: Tuning) -> Reals:
    shares = np.array(class_sizes) / sum(class_sizes)
    costs = _costs(len(shares), settings)
    average = costs.sum(axis=1) / (len(shares) - 1)
    match kind:
        case "expected":
            misses, hits = shares * costs / (1 - shares[:, None]), _expected(shares, costs)
        case "average":
            misses, hits = costs / (len(shares) - 1), average
        case "expected_shares":
            misses, hits = _among_others(cost_shares(shares, settings))
        case "average_shares":
            misses, hits = _among_others(average / average.sum())
        case _:
            misses, hits = _among_others(shares)
    np.fill_diagonal(misses, -hits)
    return np.asarray(misses)


def hit_and_miss_factors(class_sizes: Indices, kind: Costs, settings: Tuning) -> Reals:
    """At [y], what the differences from the nearest hit and miss add for a target of class y."""
    misses = np.ones(len(class_sizes))
    if kind == "kukar":
        smoothed = (class_sizes + 1) / (class_sizes.sum() + len(class_sizes))
        misses = cost_shares(smoothed, settings) / smoothed
    return np.column_stack([-np.ones_like(misses), misses])


@np.errstate(divide="ignore", invalid="ignore")
def cost_shares(shares: Reals, settings: Tuning) -> Reals:
    """Each class's share of the expected cost of errors."""
    weighted: Reals = shares * _expected(shares, _costs(len(shares), settings))
    return weighted / sum_in_order(weighted)


def _costs(n_classes: int, settings: Tuning) -> Reals:
    return np.array(settings.cost_matrix or 1 - np.eye(n_classes))


def _expected(shares: Reals, costs: Reals) -> Reals:
    """The expected cost of misclassifying a row of each class."""
    return sum_in_order(shares * costs) / (1 - shares)


def _among_others(shares: Reals) -> tuple[Reals, Reals]:
    return shares / (1 - shares[:, None]), np.ones_like(shares)


def sum_in_order(terms: Reals) -> Reals:
    """The sum from left to right, as in CORElearn, whose choices can hang on its last bit."""
    return np.cumsum(terms, axis=-1)[..., -1]
