"""A study as a model learns from it: its classes, its weights and its best pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import OptionError, ref, warn
from polars_tsp._core.parallel import Runner, blocks_of
from polars_tsp.data.columns import require_column
from polars_tsp.results.signature import Label
from polars_tsp.search.choice import statistic_for
from polars_tsp.search.top_k import TopK
from polars_tsp.signature.model_options import TrainingOptions
from polars_tsp.signature.platform import for_platform
from polars_tsp.signature.rule import Rule
from polars_tsp.signature.samples import plain_cells
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.design import Design
from polars_tsp.stats.ranks import pair_signs
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.base import HIGH
from polars_tsp.study.reading import Study

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks
    from polars_tsp.search.subsets import Contenders


@dataclass(frozen=True)
class TrainingSet:
    """The rows of a study, or of one fold."""

    study: Study
    """The whole study, for the record."""
    outcome: Outcome
    design: Design
    study_ranks: "Ranks"
    rows: NDArray[np.intp]
    """Its own, among those of the study."""
    cells: dict[str, Label]
    """Each class's name in `outcome` → its label as the table gave it."""
    positions: dict[str, int]
    allowed: NDArray[np.int64] | None
    """Pairs × 2 column positions, or None for all pairs."""
    contenders: "Callable[[TrainingSet, Outcome, TopK], Contenders | None] | None" = None
    """What a search that it shares with other folds leaves to choose from."""

    @classmethod
    def of(cls, study: Study, options: TrainingOptions, runner: Runner) -> Self:
        from polars_tsp.search.ranks import Ranks

        if options.platform is not None:
            study = for_platform(study, options.platform)
        kept, notes = study.outcome.learnable(study.design)
        if notes:
            study = replace(study.take(np.flatnonzero(kept)), notes=(*study.notes, *notes))
        outcome, measurements = study.outcome.compact().for_signature(), study.measurements
        labels = plain_cells(study.samples.get_column(outcome.name))
        by_code = dict(zip(outcome.values.tolist(), labels, strict=True))
        cells = {name: by_code[code] for code, name in enumerate(outcome.classes)}
        positions = {name: at for at, name in enumerate(measurements.names)}
        allowed = None if options.pairs is None else _allowed(options, study.left_out, positions)
        ranks, rows = Ranks.of(measurements, runner), np.arange(len(labels))
        return cls(study, outcome, study.design, ranks, rows, cells, positions, allowed)

    def take(self, rows: NDArray[np.intp]) -> Self:
        outcome, design = self.outcome.take(rows).compact(), self.design.take(rows)
        return replace(self, outcome=outcome, design=design, rows=self.rows[rows])

    @cached_property
    def ranks(self) -> "Ranks":
        """A fold's are a copy, which only a search of all columns needs."""
        whole = np.array_equal(self.rows, np.arange(self.study_ranks.n_rows))
        return self.study_ranks if whole else self.study_ranks.take(self.rows)

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """Each row's position in `classes`, or 0 if there are none."""
        return self.outcome.labels()

    @property
    def classes(self) -> tuple[Label, ...]:
        return tuple(self.cells[name] for name in self.outcome.classes)

    @property
    def positive(self) -> Label | None:
        return None if (at := self.outcome.positive_class) is None else self.classes[at]

    @cached_property
    def weights(self) -> Reals:
        """A group weighs as one sample, and any classes equally within each stratum."""
        return self.outcome.weights(self.design)

    def values(self, genes: Sequence[str]) -> Reals:
        """Rows × genes, as their ranks in the whole sample. NaN is missing."""
        return self._ranks_of([self.positions[gene] for gene in genes])

    def best_pairs(self, contrast: Outcome, top_k: TopK, runner: Runner) -> NDArray[np.void]:
        """By the score of `screen`, either way round."""
        from polars_tsp.search.driver import best_pairs
        from polars_tsp.search.shortlist import CANDIDATE, pick

        if self.allowed is None:
            statistic = statistic_for(contrast, self.design)

            def among(columns: NDArray[np.intp]) -> NDArray[np.void]:
                ranks = self.study_ranks.take_columns(columns).take(self.rows)
                return best_pairs(ranks, statistic, top_k, Runner())

            few = self.contenders(self, contrast, top_k) if self.contenders else None
            found = few.best_pairs(among, top_k) if few else None
            return best_pairs(self.ranks, statistic, top_k, runner) if found is None else found
        listed = np.zeros(len(self.allowed), dtype=CANDIDATE)
        listed["a"], listed["b"] = self.allowed.T
        listed["score"] = (self._trends(contrast, listed) ** 2 / 2).round(12)
        return pick([listed[listed["score"] > 0]], top_k, 1, len(self.positions))

    def oriented(self, contrast: Outcome, pairs: NDArray[np.void]) -> NDArray[np.void]:
        """So that a > b speaks for the second class of `contrast`, or for its high end."""
        turned, backwards = pairs.copy(), self._trends(contrast, pairs) < 0
        turned["a"][backwards], turned["b"][backwards] = (
            pairs["b"][backwards],
            pairs["a"][backwards],
        )
        return turned

    def rules(self, pairs: NDArray[np.void], favours: Label) -> tuple[Rule, ...]:
        names, found = self.study.measurements.names, pairs[["a", "b", "score"]].tolist()
        return tuple(Rule(names[a], names[b], favours, score) for a, b, score in found)

    def contrasts(self) -> list[tuple[Label, Outcome]]:
        """What pairs are to favour: the second of two classes, each of more, or a high value."""
        if not self.outcome.codes().any() or not self.weights.any():
            return []
        found = self.outcome.contrasts()
        return [(self.cells.get(each.favoured, HIGH), each) for each in found]

    def _trends(self, contrast: Outcome, pairs: NDArray[np.void]) -> Reals:
        model, found = NullModel.of(contrast, self.design), [np.empty(0)]
        for span in blocks_of(len(pairs), len(self.rows)):
            a, b = (self._ranks_of(pairs[end][slice(*span)]) for end in "ab")
            found.append(model.trends(pair_signs(a, b)))
        return np.concatenate(found)

    def _ranks_of(self, positions: Any) -> Reals:
        doubled = self.study_ranks.doubled[positions].take(self.rows, axis=1)
        return np.ascontiguousarray(np.where(doubled > 0, doubled, np.nan).T)


def _allowed(
    options: TrainingOptions, left_out: dict[str, str], positions: dict[str, int]
) -> NDArray[np.int64]:
    """Each listed pair once, whichever way round it was given."""
    named = options.allowed or []
    used = dict.fromkeys(name for pair in named for name in pair)
    for name in used:
        if name not in left_out:
            require_column(positions, name, "pairs")
    usable = [(positions[a], positions[b]) for a, b in named if a in positions and b in positions]
    lost = listing(f"{name} ({left_out[name]})" for name in used if name in left_out)
    if not usable:
        reason = f" Left out: {lost}." if lost else ""
        raise OptionError(
            f"{ref('pairs')} has no pair of two features.{reason} List one, or leave it out."
        )
    if lost:
        warn(
            f"Skipped {len(named) - len(usable):,} of {ref('pairs')}, whose columns are left out: "
            f"{lost}."
        )
    return np.unique(np.sort(usable, axis=1), axis=0)
