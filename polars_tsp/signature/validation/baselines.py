"""What other models of the same genes reach in the same folds."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp.results.validation import RANDOM_PANELS
from polars_tsp.signature.models.linear import fit_weights, term_means
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation.evaluation import Evaluation
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.metrics import Estimate, Scores
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.outcomes.base import LINKS

_MOST_COMPONENTS = 400  # A ridge penalty leaves next to nothing of the smaller ones.


def baselines(
    training: TrainingSet,
    fold_of: NDArray[np.int64],
    own: Evaluation,
    chosen: Mapping[int, list[str]],
    runner: Runner,
) -> list[dict[str, Any]]:
    """The rows `random` and `all_genes` of a comparison.

    `own` evaluates the signature, and `chosen` has its genes in each fold. To beat a random panel,
    those genes must also do so when they are fitted like it. Otherwise, among few genes, a
    signature could beat the very panel that it is.
    """
    n_genes = round(np.mean([len(each) for each in chosen.values()]))
    genes, random = sorted(training.positions), np.random.default_rng(abs(training.study.seed))
    drawn = (random.choice(genes, n_genes, replace=False).tolist() for _ in range(RANDOM_PANELS))
    panels = sorted({tuple(sorted(panel)) for panel in drawn})  # A repeat is no further evidence.
    models = [fractional_ranks(training.values(list(panel))) for panel in panels]
    models.append(_components(training))

    def models_in(fold: int) -> list[Reals]:
        return [*models, fractional_ranks(training.values(sorted(chosen.get(fold, panels[0]))))]

    with runner.tracking("Fitting baselines", int(fold_of.max()) + 1) as advance:
        scores = _held_out(training, fold_of, models_in, advance)
    *found, all_genes, refitted = map(own.alone, scores)
    figures = np.array([each.value for each in found])
    signature = min(own.alone().value, refitted.value)
    p_value = (1 + np.sum(~(figures < signature))) / (1 + len(panels))
    spread = Estimate(*np.quantile(figures, [0.5, 0.025, 0.975]).tolist())
    return [
        {"model": model, "metric": own.ranking[0], "p_value": p}
        | {name: None if np.isnan(x) else round(x, 10) for name, x in each._asdict().items()}
        for model, each, p in (("random", spread, float(p_value)), ("all_genes", all_genes, None))
    ]


def _held_out(
    training: TrainingSet,
    fold_of: NDArray[np.int64],
    models_in: Callable[[int], list[Reals]],
    advance: Callable[[int], object],
) -> list[Scores]:
    """For each of a fold's rows × terms, the held-out scores of a ridge regression on them."""
    scores = np.full((len(models_in(0)), len(fold_of), len(training.classes) or 1), np.nan)
    for fold in np.unique(fold_of):
        known = np.flatnonzero(~(held_out := fold_of == fold))
        if len(known) > 1 and (part := training.take(known)).contrasts():
            columns = np.ix_(held_out, np.unique(training.labels[known]))
            for terms, own in zip(models_in(int(fold)), scores, strict=True):
                centred = np.nan_to_num(terms - term_means(terms[known], part.weights[:, None]))
                weights, intercepts = fit_weights(centred[known], part)
                own[held_out] = 0
                own[columns] = LINKS[part.outcome.link](centred[held_out] @ weights + intercepts)
        advance(1)
    calls = np.where(np.isnan(scores[..., 0]), -1, scores.argmax(axis=2))
    return [Scores(*each, "probability") for each in zip(calls, scores, strict=True)]


def _components(training: TrainingSet) -> Reals:
    """Rows × the principal components of all genes' ranks, on which ridge gives the same fit."""
    genes, n_rows = list(training.positions), len(training.labels)
    present = np.count_nonzero(training.ranks.doubled[: len(genes), :n_rows], axis=0)

    def centred(some: list[str]) -> Reals:
        ranks = training.values(some) / (2 * np.maximum(present, 1))[:, None]
        return np.asarray(np.nan_to_num(ranks - term_means(ranks, np.ones((n_rows, 1)))))

    if len(genes) < n_rows:  # The smaller of the two matrices of products has the same components.
        axes = np.linalg.eigh((values := centred(genes)).T @ values)[1]
        return np.asarray(values @ axes[:, -_MOST_COMPONENTS:])
    blocks = (centred(genes[slice(*span)]) for span in blocks_of(len(genes), n_rows))
    variances, axes = np.linalg.eigh(sum(block @ block.T for block in blocks))
    return np.asarray(axes * np.sqrt(variances.clip(min=0)))[:, -_MOST_COMPONENTS:]
