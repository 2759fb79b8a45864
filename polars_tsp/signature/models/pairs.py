"""The formula that papers print: a weighted sum of pairs, each of which is 0 or 1."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from polars_tsp._core.checks import counted
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.model import Terms
from polars_tsp.signature.models.linear import LinearSignature
from polars_tsp.signature.predictions import Predictions
from polars_tsp.signature.rule import Rule, genes_of
from polars_tsp.signature.samples import compare_genes
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.null_model import NullModel


class WeightedPair(NamedTuple):
    """1 where `a` > `b`, else 0. `weights` and `typical` have an entry for each class, or one."""

    a: str
    b: str
    centre: float = 0.0
    weights: tuple[float, ...] = ()
    typical: tuple[float, ...] = ()
    """The share of training samples in which it holds."""


@dataclass(frozen=True, repr=False, kw_only=True)
class PairsSignature(LinearSignature):
    model: ClassVar[str] = "pairs"
    table: ClassVar[str] = "weighted_pairs"

    weighted_pairs: tuple[WeightedPair, ...] = ()

    @classmethod
    def _with_terms(cls, training: TrainingSet, rules: tuple[Rule, ...]) -> Self:
        """Where values tie, b > a can tell more than a > b: a gene may be 0 until it turns on."""
        pairs, genes = dict[WeightedPair, None](), genes_of(rules)
        values = training.values(genes)
        for favours, contrast in training.contrasts():
            own = [rule for rule in rules if rule.favours == favours]
            signs, turned = compare_genes(values, genes, own)[1], np.zeros(len(own), np.bool_)
            if (tied := (signs == 0).any(axis=0)).any():
                model = NullModel.of(contrast, training.design)
                forwards, backwards = (model.scores(_holds(s * signs[:, tied])) for s in (1, -1))
                turned[tied] = backwards > forwards
            for (a, b, *_), turn in zip(own, turned, strict=True):
                pairs[WeightedPair(b, a) if turn else WeightedPair(a, b)] = None
        return cls.of(training, rules=rules, weighted_pairs=tuple(pairs))

    def _term_values(self, values: Reals) -> Reals:
        return _holds(compare_genes(values, self.genes, self.weighted_pairs)[1])

    def _terms(self, term_values: Reals) -> Terms:
        """A pair that lacks a value counts as average."""
        names = [f"{pair.a} > {pair.b}" for pair in self.weighted_pairs]
        centred = np.nan_to_num(term_values - self._numbers("centre"))
        return Terms("rule", names, centred, self._numbers("weights"))

    @property
    def genes(self) -> list[str]:
        return genes_of(self.weighted_pairs)

    def score(self, values: Reals) -> Predictions:
        broken = np.asarray(np.isnan(self._term_values(values)).all(axis=1))
        return super().score(values).without(broken, "no pair has both values")

    def formula(self) -> Formula:
        return self._formula(
            pairs=[pair[:2] for pair in self.weighted_pairs],
            missing=self._numbers("centre"),
            intercepts=self._constants(),
            needs_a_pair=True,
        )

    def decision_in_words(self) -> str:
        return (
            f"The sum starts at {self._amounts(self._constants())}, and gives "
            f"{self._wording.prediction}. A pair that lacks a value counts as average."
        )

    def method_in_words(self) -> str:
        against = ", chosen for each class against the rest," if len(self.classes) > 2 else ""
        return (
            f"Each of {counted(len(self.weighted_pairs), 'top-scoring pair')}{against} was coded "
            f"as 1 if its first gene was higher and else as 0, and {self._method_in_words('them')}"
        )

    def model_fault(self) -> str | None:
        if any(pair.a == pair.b for pair in self.weighted_pairs):
            return "each of 'weighted_pairs' needs two different genes"
        return super().model_fault()

    def _lines(self) -> list[str]:
        numbered = (
            f"{number:3}. If {pair.a} > {pair.b}, add {self._amounts(pair.weights)}."
            for number, pair in enumerate(self.weighted_pairs, start=1)
        )
        return [self._title(f"a sum of {counted(len(self.weighted_pairs), 'pair')}"), *numbered]

    def _constants(self) -> tuple[float, ...]:
        """The sums of a sample in which no pair holds."""
        return tuple(self._sums(np.zeros((1, len(self.weighted_pairs))))[0].tolist())

    def _amounts(self, weights: tuple[float, ...]) -> str:
        if len(self.classes) == 2:  # One sum is then enough: the log odds.
            return f"{weights[1] - weights[0]:.4g} for {self.classes[1]}"
        named = zip(weights, self.classes, strict=False)
        return ", ".join(f"{each:.4g} for {label}" for each, label in named) or f"{weights[0]:.4g}"


def _holds(signs: Reals) -> Reals:
    return np.maximum(signs, 0)
