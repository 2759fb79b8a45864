"""Accuracy against the number of pairs, and the smallest number that does about as well as any."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from polars_tsp.signature.folds import inner_folds
from polars_tsp.signature.predictions import UNDECIDED, Scorer
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Mask, rounded
from polars_tsp.stats.metrics import Z_95, MetricEstimator, Scores

SIZES = 1, 2, 3, 5, 7, 9, 13, 18, 25
"""Those that k="auto" compares."""
_MOST_LOSS = 0.1
"""As a share of the largest size's lead over chance."""


def inner_parts(training: TrainingSet) -> Iterator[tuple[TrainingSet, Mask]]:
    """What each inner fold learns from, and the rows that it holds out, if it has all classes."""
    for held_out in inner_folds(training):
        if (part := training.take(np.flatnonzero(~held_out))).classes == training.classes:
            yield part, held_out


def accuracy_by_size(
    training: TrainingSet,
    sizes: Sequence[int],
    fit: Callable[[TrainingSet], Sequence[Scorer]],
) -> list[dict[str, Any]]:
    """For each size, the main figure in the inner folds. `fit` gives a signature for each size.

    Sizes past the pairs that there are, and those that the samples cannot judge, are left out.
    """
    outcome = training.outcome
    calls = np.full((len(sizes), len(training.labels)), UNDECIDED)
    scores = np.full((*calls.shape, len(training.classes) or 1), np.nan)
    n_genes, n_rules = np.zeros((2, len(sizes)), np.int64)
    for part, held_out in inner_parts(training):
        for at, fitted in enumerate(fit(part)):
            if fitted.rules:
                found = fitted.predict_arrays(training.values(fitted.genes)[held_out])
                calls[at, held_out], scores[at, held_out] = found.winners, found.scores
                n_genes[at] = max(n_genes[at], len(fitted.genes))
                n_rules[at] += len(fitted.rules)
    estimator, rows = outcome.estimator(MetricEstimator.of(training.design)), []
    for at in np.flatnonzero(np.diff(n_rules, prepend=0)).tolist():
        figures = outcome.metrics(Scores(calls[at], scores[at], ""), estimator)
        metric, (value, low, high) = next(figures)
        if not np.isnan(value):
            size = {"k": sizes[at], "n_genes": int(n_genes[at]), "metric": metric}
            error = (high - low) / (2 * Z_95)
            rows.append(size | {"value": rounded(value, 4), "se": rounded(error, 4)})
    return rows


def smallest_good_size(rows: list[dict[str, Any]], chance: float) -> int:
    """The first within one standard error of the best that also keeps up with the largest size.

    Where the signal is weak, one standard error alone would give away half of it.
    """
    best = max(rows, key=lambda row: row["value"])
    largest = rows[-1]["value"]
    least = max(best["value"] - best["se"], largest - _MOST_LOSS * abs(largest - chance))
    return int(next(row["k"] for row in rows if row["value"] >= least))
