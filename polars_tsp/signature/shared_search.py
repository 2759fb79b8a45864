"""The folds of a cross-validation search the same pairs, so they share one pass over them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, block_length, spans
from polars_tsp.search.top_k import TopK
from polars_tsp.signature.sizes import inner_parts
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import codes_of, varies_within
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from polars_tsp.search.subset_layout import Subset
    from polars_tsp.search.subsets import Contenders

_LEAST_BLOCKS = 128
"""Of rows × columns². On a smaller table, separate searches are as quick."""
_LEAST_ROWS = 60
"""With fewer, more pairs tie than the pass lists."""
_CONTRASTS_A_PASS = 25
"""Over all its folds, which bounds the memory."""
_COLUMNS_A_PICK = 10
_SPARE_WORDS, _LEAST_ROWS_A_WORD = 10, 12
"""Small strata leave words so empty that separate searches are quicker."""


def parts_of(
    training: TrainingSet, known: Sequence[NDArray[np.intp]], runner: Runner
) -> Iterator[TrainingSet | None]:
    """The training set of each of some sets of rows, or None where there are too few to learn."""
    for span in spans(len(known), _CONTRASTS_A_PASS // max(1, len(training.contrasts()))):
        parts = [training.take(rows) if len(rows) > 1 else None for rows in known[slice(*span)]]
        shared = SharedSearch(training, [part for part in parts if part], runner)
        yield from (part and replace(part, contenders=shared.contenders) for part in parts)


def with_inner_folds(training: TrainingSet, runner: Runner) -> TrainingSet:
    """The same, sharing its search with those of its own inner folds."""
    return replace(training, contenders=SharedSearch(training, [training], runner).contenders)


@dataclass
class SharedSearch:
    """Of `parts` and their inner folds. It runs when first asked, as not every model asks."""

    whole: TrainingSet
    parts: list[TrainingSet]
    runner: Runner
    _found: "dict[tuple[bytes, str], Contenders] | None" = None

    def contenders(self, part: TrainingSet, contrast: Outcome, top_k: TopK) -> "Contenders | None":
        if self._found is None:
            self._found = self._search(top_k) if self._suits(top_k) else {}
        return self._found.get(_key(part, contrast))

    def _suits(self, top_k: TopK) -> bool:
        """The pass has no bound for covariates or missing values."""
        from polars_tsp.search.subset_layout import MOST_COLUMNS, MOST_PICKS

        ranks = self.whole.ranks
        return (
            not self.whole.design.covariates.size
            and not ranks.has_gaps
            and ranks.n_rows >= _LEAST_ROWS
            and top_k.k <= MOST_PICKS
            and _COLUMNS_A_PICK * top_k.k <= ranks.n_columns <= MOST_COLUMNS
            and ranks.n_rows * ranks.n_columns**2 >= block_length(share=_LEAST_BLOCKS)
        )

    def _search(self, top_k: TopK) -> "dict[tuple[bytes, str], Contenders]":
        from polars_tsp.search.subset_layout import count_words, place_rows
        from polars_tsp.search.subsets import find_contenders

        subsets = {
            _key(part, contrast): _subset(part, contrast)
            for outer in self.parts
            for part in (outer, *(inner for inner, _ in inner_parts(outer)))
            for _, contrast in part.contrasts()
        }
        whole, listed = self.whole, list(subsets.values())
        strata, groups = (
            NullModel.of(whole.outcome, whole.design).projection.strata,
            whole.design.groups,
        )
        kinds = codes_of(whole.labels, strata, np.bincount(groups)[groups])
        binned = varies_within(kinds, whole.outcome.codes()).any()
        places = place_rows(listed, kinds, binned=bool(binned))
        if count_words(places) > _SPARE_WORDS + len(places) // _LEAST_ROWS_A_WORD:
            return {}
        found = find_contenders(whole.ranks, listed, places, top_k, self.runner)
        return dict(zip(subsets, found, strict=True))


def _key(part: TrainingSet, contrast: Outcome) -> tuple[bytes, str]:
    return part.rows.tobytes(), contrast.favoured


def _subset(part: TrainingSet, contrast: Outcome) -> "Subset":
    from polars_tsp.search.subset_layout import Subset

    design = part.design
    if not contrast.is_adjusted(design):
        return Subset(part.rows, contrast.values == 1, design.strata, design.weights)
    model, real = NullModel.of(contrast, design), np.arange(len(part.rows), dtype=np.int32)
    (residuals,) = model.residuals(real[None])[0]
    return Subset(part.rows, residuals, model.projection.strata, model.projection.weights)
