"""A search as the kernels take it, and what a pair needs to reach a given information."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._fixed_point import entropy_weights
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import Problem, fill_margins
from polars_tsp._parallel import Runner, spans
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.rules import Rules

_CELLS_AT_ONCE = 2**26
_SAFELY_LESS = 1 - 1e-4  # Bounds are tested in single precision.


def pose(ranks: Ranks, labels: NDArray[np.int16], rules: Rules) -> Problem:
    """The kernels' view of a search. `labels` is labelings × rows, with no class empty."""
    x_log_x, unit = entropy_weights(ranks.n_rows)
    return Problem(
        ranks.doubled,
        np.ascontiguousarray(labels),
        np.bincount(labels[0]),
        x_log_x,
        float(unit * ranks.n_rows),
        rules.tie_break == "margin",
    )


def margins(
    ranks: Ranks, labels: NDArray[np.int16], pairs: Candidates, rules: Rules, runner: Runner
) -> NDArray[np.float64]:
    """The margins of one labeling's picked pairs, which a search by pair order never needed."""
    pairs = pairs.copy()
    if rules.tie_break != "margin":
        problem = pose(ranks, labels[None], rules)
        runner.map(
            lambda span: fill_margins(problem, pairs[slice(*span)]),
            spans(len(pairs), _CELLS_AT_ONCE // (ranks.n_rows * len(problem.class_sizes))),
        )
    return np.array(pairs["margin"], dtype=np.float64)


def least_chi_square(scores: NDArray[np.float64], n_rows: int) -> NDArray[np.float64]:
    """The χ² under which a table cannot reach each score."""
    return np.asarray(n_rows * np.expm1(scores) * _SAFELY_LESS)


def fewest_rows(problem: Problem, score: float) -> int:
    """The fewest rows that a complete pair needs on its smaller side to reach `score`.

    A side does best with all its rows in the smallest class, as long as they fit there.
    """
    smallest = int(problem.class_sizes.min())
    sides = np.arange(1, smallest + 1)
    enough = _two_class_scores(problem, smallest, sides, sides) >= score
    return int(sides[enough.argmax()]) if enough.any() else smallest + 1


def dull_counts(problem: Problem, score: float) -> NDArray[np.int64]:
    """For each size of a pair's smaller side, the range of first-class counts under `score`.

    Information is convex in that count, so each end is found by bisection from the expected count.
    """
    n_rows, size = problem.labels.shape[1], int(problem.class_sizes[0])
    sides = np.arange(n_rows // 2 + 1)[:, None]
    possible = np.hstack([np.maximum(0, sides - (n_rows - size)), np.minimum(sides, size)])
    outward = np.array([-1, 1])
    # Just inside each end of the search, so that an end with no dull count stays empty.
    dull = sides * size // n_rows + np.array([1, 0])
    beyond = possible + outward
    while (open_ends := np.abs(beyond - dull) > 1).any():
        middle = np.clip((dull + beyond) // 2, possible[:, :1], possible[:, 1:])
        scores = _two_class_scores(problem, size, sides, middle)
        is_dull = (scores < score) | (scores == 0)
        dull = np.where(open_ends & is_dull, middle, dull)
        beyond = np.where(open_ends & ~is_dull, middle, beyond)
    return np.asarray(dull, dtype=np.int64)


def _two_class_scores(
    problem: Problem, size: int, sides: NDArray[np.int64], counts: NDArray[np.int64]
) -> NDArray[np.float64]:
    """The information when a class of `size` rows has `counts` of a side's rows."""
    f, n = problem.x_log_x, problem.labels.shape[1]
    cells = f[counts] + f[size - counts] + f[sides - counts] + f[n - size - sides + counts]
    units = cells - f[size] - f[n - size] - f[sides] - f[n - sides] + f[n]
    return np.asarray(units / problem.units_a_nat)
