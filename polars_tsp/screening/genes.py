"""The table of genes: in how many pairs each holds up, and whether it does so by itself."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp.screening.description import ClassContrasts
from polars_tsp.screening.labelings import Labelings
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.permutations import ALPHA, p_values
from polars_tsp.stats.projection import NOTHING_LEFT
from polars_tsp.study.null_model import NullModel

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks

_SINGLE_ROUNDING = 1e-5
_MOST_SET_ASIDE = 20
_MOST_RETESTED_CELLS = 2**21  # Among more genes, a few markers hardly move the others' ranks.


class GeneTally:
    """Each gene's count and best pair. Of equal scores, that with the earlier partner is kept."""

    def __init__(self, n_genes: int) -> None:
        from polars_tsp.search.shortlist import CANDIDATE

        self.counts, self.partners = np.zeros(n_genes, np.int64), np.zeros(n_genes, np.int64)
        self.best = np.zeros(n_genes, CANDIDATE)

    def add(self, pairs: NDArray[np.void]) -> None:
        for own, other in ("ab", "ba"):
            genes, scores = pairs[own], pairs["score"]
            self.counts += np.bincount(genes, minlength=len(self.counts))
            so_far = self.best["score"][genes]
            tied = (scores == so_far) & (pairs[other] < self.partners[genes])
            better = pairs[(scores > so_far) | tied]
            better = better[np.lexsort((better[other], -better["score"]))]
            genes, first = np.unique(better[own], return_index=True)
            self.best[genes], self.partners[genes] = better[first], better[first][other]


def gene_table(
    names: list[str],
    ranks: "Ranks",
    model: NullModel,
    labelings: Labelings,
    tally: GeneTally,
    runner: Runner,
) -> pl.DataFrame:
    """A row a gene, those in most pairs first."""
    classes, paired = ClassContrasts.of(model), tally.counts > 0

    def describe(span: tuple[int, int]) -> tuple[NDArray[np.intp], Reals, Reals]:
        own = ranks.fractions(slice(*span))
        scores, some = np.full(len(own), np.nan), paired[slice(*span)]
        best = tally.best[slice(*span)][some]
        signs = ranks.signs(best["a"], best["b"])
        scores[some] = model.scores(np.minimum(signs + 1, 1).T)
        return classes.highest(own), scores, model.scores(own.T)

    parts = runner.map(describe, blocks_of(ranks.n_columns, ranks.n_rows, 1 / 8))
    direction, pair_score, own_score = map(np.concatenate, zip(*parts, strict=True))
    null = _best_own_scores(ranks, model, labelings.orders[labelings.distinct], runner)

    def test(scores: Reals) -> Reals:
        return p_values(scores * (1 - _SINGLE_ROUNDING), null[labelings.which[1:]])

    own_p = _without_displaced(ranks, model, own_score, test)
    roles = pl.Series(["marker", "reference", None])
    columns = {
        "gene": names,
        "n_pairs": tally.counts,
        "direction": classes.named(direction),
        "partner": pl.Series([*names, None]).gather(np.where(paired, tally.partners, -1)),
        "mi": np.where(paired, tally.best["score"], np.nan),
        "pair_score": pair_score,
        "own_score": own_score,
        "own_p_adjusted": own_p,
        "role": roles.gather(np.where(own_p <= ALPHA, 0, 2 - paired)),
    }
    table = pl.DataFrame(columns, nan_to_null=True)
    return table.sort("n_pairs", "mi", descending=True, nulls_last=True, maintain_order=True)


def _without_displaced(
    ranks: "Ranks", model: NullModel, own_score: Reals, test: Callable[[Reals], Reals]
) -> Reals:
    """The genes' p-values. A gene that rises lowers the rank of each that it passes.

    So the markers leave the ranking one by one, best first, and a gene that then no longer holds
    up takes its new p-value.
    """
    own_p = test(own_score)
    genes = np.flatnonzero(own_p <= ALPHA).astype(np.int32)
    affordable = _MOST_RETESTED_CELLS // max(len(genes) * ranks.n_rows, 1)
    # Of the last two genes, neither can be said to displace the other.
    if (rounds := min(_MOST_SET_ASIDE, affordable, len(genes) - 1, ranks.n_columns - 2)) < 1:
        return own_p
    fractions, scores = ranks.fractions(genes), own_score[genes]
    for _ in range(rounds):
        best = scores.round(9).argmax()
        if len(genes) == 1 or test(scores)[best] > ALPHA:
            break
        marker, genes = genes[[best]], np.delete(genes, best)
        passed = np.nan_to_num(ranks.signs(genes, marker) + 1) / ranks.n_columns
        fractions = np.delete(fractions, best, axis=0) - passed
        scores = model.scores(fractions.T)
    retested = test(scores)
    own_p[genes] = np.where(retested > ALPHA, retested, own_p[genes])
    return own_p


def _best_own_scores(
    ranks: "Ranks", model: NullModel, orders: NDArray[np.int32], runner: Runner
) -> Reals:
    """Under each labeling, the best score of any gene's own rank, in single precision."""
    projection, n_components, best = model.projection, len(model.mixing), []
    for first, last in blocks_of(len(orders), n_components * ranks.n_rows):
        residuals = (model.residuals(orders[first:last]) * projection.weights).astype(np.float32)

        def best_of(span: tuple[int, int], residuals: NDArray[np.float32] = residuals) -> Reals:
            left = projection.apply(ranks.fractions(slice(*span)))
            squares = projection.squares(left)[:, None]
            genes = (left / np.where(squares > NOTHING_LEFT, squares, np.inf) ** 0.5).astype("f4")
            scores = sum(np.square(genes @ each.T) for each in residuals.swapaxes(0, 1))
            return np.asarray(np.max(scores, axis=0) / 2, np.float64)

        genes = blocks_of(ranks.n_columns, max(ranks.n_rows, last - first), 1 / 4)
        best.append(np.max(runner.map(best_of, genes), axis=0))
    return np.concatenate(best)
