"""Relief on each labeling's own pairs."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp.relief.batch import score_tables
from polars_tsp.relief.options import Settings
from polars_tsp.results.screen import FEWEST_PAIRS_FOR_RELIEF
from polars_tsp.screening.labelings import MOST_PAIRS_FOR_RELIEF, Labelings
from polars_tsp.screening.options import SearchOptions
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.permutations import largest, less_rounding, p_values
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.reading import Study

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


def why_no_relief(study: Study, options: SearchOptions) -> str | None:
    if not options.relief:
        return "Relief was switched off."
    if study.outcome.beyond_relief:
        return f"Relief was left out, as it cannot allow for {study.outcome.beyond_relief}."
    if not study.design.is_plain:
        return "Relief was left out, as it cannot allow for strata, covariates or groups."
    if options.per_class and len(study.outcome.contrasts()) > 1:
        return "Relief was left out, as each class has its own list of pairs."
    return None


def relief_scores(
    ranks: "Ranks",
    outcome: Outcome,
    labelings: Labelings,
    pairs: list[NDArray[np.void]],
    settings: Settings,
    runner: Runner,
) -> list[Reals]:
    """For each labeling, the scores of its best pairs."""

    def flags_of(labeling: int) -> NDArray[np.int8]:
        best = pairs[labeling][:MOST_PAIRS_FOR_RELIEF]
        return ranks.compare(best["a"], best["b"])

    outcomes, n_classes = outcome.values[labelings.orders], len(outcome.classes)
    return score_tables(flags_of, outcomes, n_classes, settings, labelings.stream, runner)


def relief_statistics(observed: Reals, permuted: list[Reals]) -> dict[str, Reals]:
    pooled = np.concatenate(permuted)
    pooled = pooled[~np.isnan(pooled)]
    varies = pooled.size > 1 and pooled.min() < less_rounding(pooled.max())
    return {
        "relief": observed,
        "standardized": (observed - pooled.mean()) / pooled.std(ddof=1)
        if varies
        else np.full_like(observed, np.nan),
        "p_value": p_values(observed, pooled),
        "p_adjusted": p_values(observed, largest(permuted)),
    }


def few_pairs(count: int) -> str:
    if count == 0:
        return "No pair holds any information about the target, so Relief has no pairs to score."
    return (
        f"Relief means little on fewer than {FEWEST_PAIRS_FOR_RELIEF} pairs, and has only {count} "
        "here. Judge by mi_p_adjusted."
    )
