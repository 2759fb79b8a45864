"""The table of the listed pairs."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.screening.description import ClassContrasts, in_blocks, shares
from polars_tsp.screening.effects import EffectModel
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


def describe_pairs(
    effects: EffectModel,
    outcome: Outcome,
    ranks: "Ranks",
    pairs: NDArray[np.void],
    *,
    by_class: bool,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`favours`, `n_used`, `marks`, the shares and the effects; and the effects by stratum.

    `outcome` is the one that was searched. If `by_class`, a pair's `labeling` is its class.
    """
    classes, target = (
        ClassContrasts.of(NullModel.of(outcome, effects.design)),
        effects.model.outcome,
    )
    (codes, names), marked = outcome.categories(), target.compact().classes
    positive = target.worded(covariates=False).positive

    def describe(some: NDArray[np.void]) -> tuple[pl.DataFrame, pl.DataFrame]:
        signs = ranks.signs(some["a"], some["b"])
        marks = favours = classes.highest(signs)
        if by_class:
            marks = some["labeling"].copy()
        elif len(classes.names) > 2:
            marks = classes.most_distinct(np.minimum(signs + 1, 1))
        elif positive is not None:
            marks = np.full(len(some), marked.index(positive))
        columns = {
            "favours": classes.named(favours),
            "n_used": np.count_nonzero(~np.isnan(signs), axis=1),
            "marks": pl.Series([*marked, None], dtype=pl.String).gather(
                np.minimum(marks, len(marked))
            ),
            **shares(signs, codes, names),
        }
        overall, by_stratum = effects.describe(ranks, some, marks)
        return pl.DataFrame(columns).hstack(overall), by_stratum

    summaries, by_stratum = zip(*map(describe, in_blocks(pairs, ranks)), strict=True)
    return pl.concat(summaries, rechunk=True), pl.concat(by_stratum, rechunk=True)
