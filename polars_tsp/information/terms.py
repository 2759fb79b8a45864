"""What each feature X tells about a target Y, beside or given a context Z.

Each term is taken over the rows in which X, Y and Z all have a value, and is then multiplied by
those rows' share of all rows.
"""

from collections.abc import Callable
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp.information.blocks import Categories, CategoryBlock
from polars_tsp.stats.arrays import Codes, Reals
from polars_tsp.stats.fixed_point import entropy_weights, unit_for


class Term(Enum):
    JOINT = auto()
    """I(X,Z;Y)"""
    CONDITIONAL = auto()
    """I(X;Y|Z)"""
    NORMALISED = auto()
    """I(X,Z;Y) / H(X,Z,Y)"""
    EXPLAINED = auto()
    """I(X,Z;Y) / H(Y)"""
    ENTROPY = auto()
    """H(X,Z,Y)"""
    GINI = auto()
    """The Gini gain of Y from X and Z."""


def evaluate(
    term: Term, features: Categories, target: Codes, context: Codes | None, runner: Runner
) -> Reals:
    """The term for each feature; NaN for 0 / 0. Without a context, CONDITIONAL is I(X;Y).

    Given several targets or contexts, as a matrix, it has a row for each.
    """
    results = runner.map(evaluator(term, target, context), features.blocks, "Scoring features")
    values = np.empty((len(results[0]), len(features)))
    for result, positions in zip(results, features.positions, strict=True):
        values[:, positions] = result
    return values if target.ndim > 1 or (context is not None and context.ndim > 1) else values[0]


def evaluator(term: Term, target: Codes, context: Codes | None) -> Callable[[CategoryBlock], Reals]:
    """Sorts the rows once, for any number of blocks."""
    from polars_tsp._kernels.information.cells import sort_into_cells

    n_rows = target.shape[-1]
    if term is Term.GINI:
        weights, unit = np.arange(n_rows + 1) ** 2, unit_for(n_rows)
    else:
        weights, unit = entropy_weights(n_rows)
    gini_unit = unit if term is Term.GINI else 0
    context = np.zeros(n_rows, np.int32) if context is None else context
    contexts, targets = np.atleast_2d(context, target)
    cells = before = sort_into_cells(contexts, targets)
    if term is not Term.CONDITIONAL and contexts.max() > 0:
        gaps = np.minimum(contexts, 0)
        before = sort_into_cells(gaps if gaps.any() else gaps[:1], targets)

    complete: list[NDArray[np.int64]] = []

    def left_without(block: CategoryBlock, used: NDArray[np.int64]) -> NDArray[np.int64]:
        """What is left of Y without X: the same for all blocks that lack no value."""
        if used.min() < n_rows:
            return np.asarray(block.blank.sums(before, weights, gini_unit)[2])
        if not complete:
            complete.append(block.blank.sums(before, weights, gini_unit)[2])
        return complete[0]

    def on_block(block: CategoryBlock) -> Reals:
        used, fine, left = block.sums(cells, weights, gini_unit)
        if term is Term.ENTROPY:
            return np.asarray((weights[used] - fine) / n_rows / unit)
        left_before = left_without(block, used)
        gain = np.maximum(left_before - left, 0) / n_rows
        if term not in (Term.NORMALISED, Term.EXPLAINED):
            return np.asarray(gain / unit)
        whole = left_before if term is Term.EXPLAINED else weights[used] - fine
        with np.errstate(invalid="ignore"):
            return np.asarray(gain * used / whole)

    return on_block
