"""The table of the listed pairs."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp.screening.description import ClassContrasts, in_blocks, shares
from polars_tsp.screening.effects import EffectModel
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


def describe_pairs(
    effects: EffectModel,
    outcome: Outcome,
    ranks: "Ranks",
    pairs: NDArray[np.void],
    labels: pl.Series,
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
    strata = pl.concat(by_stratum, rechunk=True)
    each_pair = np.arange(len(pairs)).repeat(strata.height // max(len(pairs), 1))
    return pl.concat(summaries, rechunk=True), strata.insert_column(0, labels.gather(each_pair))


def summary_table(
    named: pl.DataFrame, tests: dict[str, Any], described: pl.DataFrame, fdr: Reals
) -> pl.DataFrame:
    """The columns in their order. A pair adds to its genes only if it holds up itself."""
    leading = "favours", "n_used"
    table = named.hstack(described[leading]).with_columns(**tests).hstack(described.drop(leading))
    adds = pl.col("pair_adds_p").clip(pl.col("mi_p_adjusted"), 1)
    return table.with_columns(adds, fdr=fdr).fill_nan(None)
