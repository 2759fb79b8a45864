"""The greedy loop that all selectors share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp.information.blocks import Categories
from polars_tsp.information.criteria import Criterion, no_contexts
from polars_tsp.information.terms import evaluate
from polars_tsp.stats.arrays import Codes, Reals

TIE = 1e-12
"""Values this close are equal, and a value this small is 0."""

_SHORTLIST = 2_000
_SHORTLIST_GROWTH = 8


def choose(
    criterion: Criterion, features: Categories, target: Codes, k: int, runner: Runner
) -> dict[int, float]:
    """Up to `k` features, in order of selection, with the value at which each was picked."""
    relevance = evaluate(criterion.relevance, features, target, None, runner)
    if criterion.contexts is no_contexts:
        best = best_first(np.where(relevance > TIE, relevance, np.nan))[:k]
        return dict(zip(best.tolist(), relevance[best].tolist(), strict=True))
    search = _Search(criterion, features, target, relevance, runner)
    size = max(_SHORTLIST, 2 * k)
    while criterion.only_falls and 2 * size < len(features):
        if (picks := _from_shortlist(search, size, k)) is not None:
            return picks
        size *= _SHORTLIST_GROWTH
    return search.first(k)


@dataclass(frozen=True)
class _Search:
    criterion: Criterion
    features: Categories
    target: Codes
    relevance: Reals
    runner: Runner

    def first(self, k: int) -> dict[int, float]:
        picks = self._picks()
        # A step depends on the one before, so this runner only shows progress.
        in_turn = replace(self.runner, threads=1)
        steps = in_turn.stream(lambda _: list(islice(picks, 1)), range(k), "Selecting features")
        return {feature: value for step in steps for feature, value in step}

    def _picks(self) -> Iterator[tuple[int, float]]:
        criterion = self.criterion
        selected: list[Codes] = []
        free = np.ones(len(self.features), np.bool_)
        values = combined = self.relevance
        while free.any():
            candidates = np.where(free, values, -np.inf)
            best = candidates.max()
            if best <= TIE and (criterion.stops or not selected):
                return
            pick = int(np.argmax(candidates >= best - TIE))
            yield pick, float(values[pick]) if abs(values[pick]) > TIE else 0.0
            free[pick] = False
            selected.append(self.features.codes(np.array([pick]))[0])
            restart = len(selected) <= criterion.restarts
            for term in map(self._term, criterion.contexts(selected)):
                combined = term if restart else criterion.combine(combined, term)
            values = self.relevance - combined / len(selected) if criterion.redundancy else combined

    def _term(self, context: Codes) -> Reals:
        kind, runner = self.criterion.term, self.runner.quiet()
        if self.criterion.redundancy:
            return evaluate(kind, self.features, context, None, runner)
        return np.fmax(evaluate(kind, self.features, self.target, context, runner), 0)  # Not NaN.


def best_first(values: Reals) -> NDArray[np.intp]:
    """The positions of those that are not NaN. Of equal ones, the earlier comes first."""
    order = np.argsort(-values)[: np.count_nonzero(~np.isnan(values))]
    tier = np.cumsum(np.diff(values[order], prepend=np.inf) < -TIE)
    return order[np.lexsort((order, tier))]


def _from_shortlist(search: _Search, size: int, k: int) -> dict[int, float] | None:
    """The picks among the `size` most relevant features, if no other could have beaten one."""
    bar = np.partition(search.relevance, -size)[-size]
    listed = np.flatnonzero(search.relevance > bar)
    features, relevance = search.features.take(listed), search.relevance[listed]
    if not len(listed):
        return None
    picks = replace(search, features=features, relevance=relevance).first(k)
    if len(picks) < k or min(picks.values()) <= bar + 2 * TIE:
        return None
    return {int(listed[feature]): value for feature, value in picks.items()}
