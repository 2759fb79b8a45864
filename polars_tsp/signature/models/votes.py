"""The k-TSP classifier: a few rules, a > b, that vote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.parallel import Runner
from polars_tsp.search.top_k import TopK
from polars_tsp.signature.base import Signature
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.model import Terms
from polars_tsp.signature.model_options import TrainingOptions, VoteTies
from polars_tsp.signature.predictions import UNDECIDED, Predictions, unique_argmax
from polars_tsp.signature.rule import Rule
from polars_tsp.signature.samples import compare_genes
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.outcomes import Outcome

_LEAST_VARIANCE = 1e-9
_CLEARLY_BETTER = 1e-7


@dataclass(frozen=True, repr=False, kw_only=True)
class VoteSignature(Signature):
    """Of two classes, a rule votes for one or the other. Of more, for or against its own.

    >>> VoteSignature(target="y", classes=("ill", "well"), rules=(Rule("p", "q", "well", 0.9),))
    Signature for 'y' ('ill', 'well'): 1 rule
      1. If p > q, vote for well; if less, for ill.
    The class with more votes wins. Equal values abstain, and the rules' scores settle a tie.
    """

    model: ClassVar[str] = "votes"
    default_k: ClassVar[int] = 9
    score_name: ClassVar[str] = "share"

    ties: VoteTies = "abstain"

    @classmethod
    def check_options(cls, options: TrainingOptions) -> None:
        """Votes take them all."""

    @classmethod
    def train(cls, training: TrainingSet, options: TrainingOptions, runner: Runner) -> Self:
        """Among several given sizes, each class gets the one that switchBox would choose."""
        if options.k == "auto" or len(sizes := options.sizes) < 2:
            return super().train(training, options, runner)
        blank, found = cls._search(training, options, sizes[-1], runner)
        kept = (best[: replace(blank, rules=best)._best_size(training, sizes)] for best in found)
        return replace(blank, rules=tuple(chain(*kept)))

    @classmethod
    def fit_sizes(
        cls, training: TrainingSet, options: TrainingOptions, sizes: Sequence[int], runner: Runner
    ) -> list[Self]:
        blank, found = cls._search(training, options, max(sizes), runner)
        return [replace(blank, rules=tuple(chain(*(best[:k] for best in found)))) for k in sizes]

    @classmethod
    def _search(
        cls, training: TrainingSet, options: TrainingOptions, k: int, runner: Runner
    ) -> tuple[Self, list[tuple[Rule, ...]]]:
        """A signature without rules, and the best rules of each class."""
        if not training.classes:
            raise InputError(
                f"Votes predict classes, and {training.outcome.name!r} has none. "
                f"Use {ref('model', 'panel')}."
            )
        top_k = TopK(k=k, disjoint=options.disjoint)
        return cls.of(training, rules=(), ties=options.ties), [
            training.rules(_best_voters(training, contrast, top_k, runner), favours)
            for favours, contrast in training.contrasts()
        ]

    def score(self, values: Reals) -> Predictions:
        _, _, ballots, sides = self.terms(values)
        leads, voted = ballots @ sides, np.abs(ballots) @ np.abs(sides)
        if len(self.classes) == 2:  # A vote against one class is a vote for the other.
            leads, voted = leads - leads[:, ::-1], voted + voted[:, ::-1]
        shares = (voted + leads) / np.where(voted > 0, 2 * voted, np.nan)
        if self.ties == "switchbox":
            winners = np.nan_to_num(shares, nan=-1).argmax(axis=1)
        else:
            winners = unique_argmax(shares, ballots * [rule.score for rule in self.rules] @ sides)
        # Votes against all the classes that could vote point to one that could not.
        heard = (shares > 0).any(axis=1) | voted.all(axis=1)
        predicted = Predictions.of(
            shares, np.where(heard, winners, UNDECIDED), "no class won the vote"
        )
        return replace(predicted, counts={"n_voted": np.count_nonzero(ballots, axis=1)})

    def terms(self, values: Reals) -> Terms:
        names, ballots = compare_genes(values, self.genes, self.rules)
        if self.ties == "switchbox":
            ballots[ballots == 0] = -1
        sides = np.eye(len(self.classes))[[self.classes.index(r.favours) for r in self.rules]]
        return Terms("rule", names, np.nan_to_num(ballots), sides)

    def formula(self) -> Formula:
        sides = self.terms(np.zeros((1, len(self.genes)))).weights
        return self._formula(
            pairs=[rule[:2] for rule in self.rules],
            weights=sides - sides[:, ::-1] * (len(self.classes) == 2),
            equal=-1 if self.ties == "switchbox" else 0,
            below=-1,
            tie_scores=[0.0 if self.ties == "switchbox" else rule.score for rule in self.rules],
            tie_to_first=self.ties == "switchbox",
        )

    def in_words(self) -> list[str]:
        otherwise = "otherwise" if self.ties == "switchbox" else "if less,"
        return [
            f"If {rule.a} > {rule.b}, vote for {rule.favours}; {otherwise} {self._against(rule)}."
            for rule in self.rules
        ]

    def decision_in_words(self) -> str:
        two, names = len(self.classes) == 2, list(map(str, self.classes))
        lead = "more votes" if two else "the highest share of its own rules in favour"
        ties = "Equal values abstain, and the rules' scores settle a tie."
        if self.ties == "switchbox":
            ties = f"A tie goes to {names[0] if two else 'the earliest of ' + ', '.join(names)}."
        return f"The class with {lead} wins. {ties}"

    def method_in_words(self) -> str:
        if not self.training:
            return f"The classifier was the vote of {counted(len(self.rules), 'given gene pair')}."
        against = ", each class against the rest," if len(self.classes) > 2 else ""
        return (
            f"A k-top-scoring-pairs classifier of {counted(len(self.rules), 'rule')} was "
            f"fitted{against} in a search of its own."
        )

    def model_fault(self) -> str | None:
        return None if self.classes else "votes need 'classes'"

    def _against(self, rule: Rule) -> str:
        others = [label for label in self.classes if label != rule.favours]
        return f"for {others[0]}" if len(others) == 1 else "against it"

    def _best_size(self, training: TrainingSet, sizes: list[int]) -> int:
        """The k at which one class's rules set it furthest apart for the spread (Afsari et al.)."""
        possible = [size for size in sizes if size <= len(self.rules)]
        if len(possible) < 2:
            return sizes[0]
        ballots = self.terms(training.values(self.genes)).values
        leads = ballots.cumsum(axis=1)[:, np.array(possible) - 1] / 2
        inside = training.labels == self.classes.index(self.rules[0].favours)
        sides = leads[inside], leads[~inside]
        variance = sum(side.var(axis=0, ddof=min(1, len(side) - 1)) for side in sides)
        gaps = np.abs(sides[0].mean(axis=0) - sides[1].mean(axis=0))
        separations = gaps / np.sqrt(variance + _LEAST_VARIANCE)
        best = 0
        for index, separation in enumerate(separations):
            if separation > separations[best] + _CLEARLY_BETTER:
                best = index
        return possible[best]


def _best_voters(
    training: TrainingSet, contrast: Outcome, top_k: TopK, runner: Runner
) -> NDArray[np.void]:
    """By switchBox's score, which knows no design."""
    from polars_tsp.search.driver import best_pairs
    from polars_tsp.search.votes import Votes

    if not training.design.is_plain:
        return training.oriented(contrast, training.best_pairs(contrast, top_k, runner))
    votes, top_k = (
        Votes(contrast.values[None].astype(np.int16)),
        replace(top_k, tie_break="order"),
    )
    if training.allowed is None:
        return best_pairs(training.ranks, votes, top_k, runner)
    return votes.best_among(training.allowed, training.ranks, top_k, runner)
