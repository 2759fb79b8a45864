"""The table of the listed pairs."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.screening.description import ClassContrasts, in_blocks, shares
from polars_tsp.screening.effects import adjustment_for, effects_of
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.reading import Study

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


def describe_pairs(
    study: Study, outcome: Outcome, ranks: "Ranks", pairs: NDArray[np.void], *, by_class: bool
) -> pl.DataFrame:
    """`favours`, `marks`, `n_used`, the shares and `effect`.

    `target` is the one that was searched. If `by_class`, a pair's `labeling` is its class.
    """
    classes = ClassContrasts.of(NullModel.of(outcome, study.design))
    adjustment = adjustment_for(NullModel.of(study.outcome, study.design), study.design)
    positive = study.outcome.worded(covariates=False).positive
    (codes, names), marked = outcome.categories(), study.outcome.compact().classes

    def describe(some: NDArray[np.void]) -> pl.DataFrame:
        signs = ranks.signs(some["a"], some["b"])
        sides, marks = np.minimum(signs + 1, 1), (favours := classes.highest(signs))
        if by_class:
            marks = some["labeling"].copy()
        elif len(classes.names) > 2:
            marks = classes.most_distinct(sides)
        elif positive is not None:
            marks = np.full(len(some), marked.index(positive))
        sizes = effects_of(study.outcome, sides, marks, adjustment)
        columns = {
            "favours": classes.named(favours),
            "marks": pl.Series([*marked, None], dtype=pl.String).gather(
                np.minimum(marks, len(marked))
            ),
            "n_used": np.count_nonzero(~np.isnan(signs), axis=1),
            **shares(signs, codes, names),
            **dict(zip(["effect", "effect_low", "effect_high"], sizes.T, strict=True)),
        }
        return pl.DataFrame(columns)

    return pl.concat(map(describe, in_blocks(pairs, ranks)), rechunk=True)
