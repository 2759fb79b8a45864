"""The k-TSP score of switchBox, for two classes: how much a > b speaks for the second."""

from typing import NamedTuple

import numpy as np

from polars_tsp._kernels.jit import borrowing_kernel, helper, implements
from polars_tsp._kernels.lanes import convert, load, to_bits
from polars_tsp._kernels.search import LANES, Lane, Scored, Singles, scores
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import SearchData, Tables, rank_difference


class VoteFormula(NamedTuple):
    rank_term_divisor: float = 1e6


@implements(scores.may_pass, VoteFormula)
def _may_pass(formula: VoteFormula, tables: Tables, limits: Singles) -> int:
    """The lanes in which the class means of sign(a − b) differ by the limit or more."""
    at_least, above, weights = tables.sides[0], tables.sides[tables.orders - 1], tables.weights
    first = convert(load(at_least, 0, LANES) + load(above, 0, LANES), np.float32)
    second = convert(load(at_least, LANES, LANES) + load(above, LANES, LANES), np.float32)
    first, second = first * load(weights, 0, LANES), second * load(weights, LANES, LANES)
    limit = load(limits, 0, LANES)
    return int(to_bits((first - second >= limit) | (second - first >= limit)))


@implements(scores.exact_score, VoteFormula)
def _score(formula: VoteFormula, data: SearchData, tables: Tables, lane: Lane) -> Scored:
    return _vote_score(formula, data, lane[1], lane[2])


@helper
def _vote_score(formula: VoteFormula, data: SearchData, a: int, b: int) -> Scored:
    """The pair's score, and whether it is b > a that votes for the second class.

    With missing values, the score over the complete rows is scaled by their share of all rows.
    """
    first_signs, first_ranks, first_rows = _class_sums(data, np.int64(0), a, b)
    second_signs, second_ranks, second_rows = _class_sums(data, np.int64(1), a, b)
    if not (first_rows and second_rows):
        return 0.0, False
    # One division of whole numbers: leads that are equal on paper are equal here.
    gap = (second_signs * first_rows - first_signs * second_rows) * (first_rows + second_rows)
    lead = gap / (2 * first_rows * second_rows * data.labels.shape[1])
    divisor = 2 * formula.rank_term_divisor * data.class_sizes[0] * data.class_sizes[1]
    score = lead + (second_ranks - first_ranks) / divisor
    return abs(score), score < 0


@borrowing_kernel
def fill_vote_scores(formula: VoteFormula, data: SearchData, candidates: Candidates) -> None:
    """Score and orient the listed pairs."""
    for index in range(len(candidates)):
        pair = candidates[index]
        a, b = np.int64(pair["a"]), np.int64(pair["b"])
        pair["score"], swap = _vote_score(formula, data, a, b)  # type: ignore[arg-type]
        if swap:
            pair["a"], pair["b"] = b, a


@helper
def _class_sums(data: SearchData, group: np.int64, a: int, b: int) -> tuple[int, int, int]:
    labels, first, second = data.labels[0], data.ranks[a], data.ranks[b]
    signs = 0
    for row in range(len(labels)):
        counted = (labels[row] == group) & (first[row] > 0) & (second[row] > 0)
        signs += (np.int32(first[row] > second[row]) - np.int32(first[row] < second[row])) * counted
    ranks, rows = rank_difference(data, 0, int(group), a, b)
    return signs, ranks, rows
