"""Signatures from pairs that were found elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted
from polars_tsp._core.errors import OptionError, ref
from polars_tsp.pairs.options import Pairs, read_pairs
from polars_tsp.results.signature import Label
from polars_tsp.signature import storage
from polars_tsp.signature.base import Signature
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.model import Terms
from polars_tsp.signature.model_options import TrainingOptions, VoteTies
from polars_tsp.signature.models.votes import VoteSignature
from polars_tsp.signature.predictions import Predictions
from polars_tsp.signature.rule import Rule, position_of
from polars_tsp.signature.samples import compare_genes
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.outcomes.base import HIGH
from polars_tsp.study.outcomes.survival import LONGER, SHORTER


@dataclass(frozen=True, repr=False, kw_only=True)
class SumSignature(Signature):
    """An amount or a risk score: the sum of the scores of the rules that hold."""

    model: ClassVar[str] = "sum"

    def score(self, values: Reals) -> Predictions:
        _, _, holds, weights = self.terms(values)
        return Predictions.of(holds @ weights, np.zeros(len(values), dtype=np.int64))

    def terms(self, values: Reals) -> Terms:
        names, signs = compare_genes(values, self.genes, self.rules)
        holds = np.where(np.isnan(signs), 0.5, signs > 0)
        return Terms("rule", names, holds, np.array([[rule.score] for rule in self.rules]))

    def formula(self) -> Formula:
        return self._formula(pairs=[rule[:2] for rule in self.rules], missing=0.5)

    def in_words(self) -> list[str]:
        return [f"If {rule.a} > {rule.b}, add {rule.score:g}." for rule in self.rules]

    def decision_in_words(self) -> str:
        return "The sum is the prediction. A rule that lacks a value adds half."

    def method_in_words(self) -> str:
        return f"The score was a weighted sum of {counted(len(self.rules), 'gene pair')}."

    def model_fault(self) -> str | None:
        return "a sum has no 'classes'" if self.classes else None


def from_pairs(
    pairs: Pairs,
    target: str = "class",
    classes: Sequence[Label] | None = None,
    *,
    weights: Iterable[float] | None = None,
    event: str | None = None,
    ties: VoteTies = "abstain",
) -> Signature:
    """A signature of published pairs, to predict and validate with. Nothing is fitted.

    With classes the pairs vote. Without, the weights of those with a > b add up.

    Args:
        pairs: (a, b) tuples, or a frame with `a` and `b`, and perhaps `favours` and `weight`.
        classes: a > b votes for `favours`, or else for the second of two classes. By default,
            the values of `favours`.
        weights: One a pair, by default 1. Among votes they only settle ties.
        event: The column of events, if the sum is a risk score and `target` the follow-up time.

    >>> risk = from_pairs([("p", "q"), ("r", "s")], "days", weights=[0.5, -2], event="died")
    >>> risk.predict(pl.DataFrame({"p": [9], "q": [1], "r": [7], "s": [3]}))["prediction"].item()
    -1.5
    """
    table = pairs.lazy().collect() if isinstance(pairs, pl.DataFrame | pl.LazyFrame) else None
    given = {} if table is None else table.to_dict(as_series=False)
    named = read_pairs(pairs if table is None else table)
    scores = given.get("weight", given.get("score")) if weights is None else list(weights)
    favours = given.get("favours")
    if favours is None and "mi" in given and (classes is not None or scores is None):
        raise OptionError(
            "The pairs of `rank` are in column order, and do not say what a > b favours. Give a "
            f"screen's `summary`, or pass them to `fit` as {ref('pairs')}."
        )
    if event is not None and favours and set(favours) <= {SHORTER, LONGER}:
        sides = zip(named, favours, strict=True)
        named, favours = [(b, a) if side == LONGER else (a, b) for (a, b), side in sides], None
    if classes is None and favours is not None and set(favours) != {HIGH}:
        classes = sorted(set(favours), key=str)
    labels = () if classes is None else tuple(pl.Series(list(classes), strict=False).to_list())
    if labels and (event is not None or len(labels) < 2 or (len(labels) > 2 and not favours)):
        raise OptionError(
            f"Give two {ref('classes')}, of which a > b favours the second; or more, and a frame "
            f"with 'favours'; or, for a risk score, {ref('event')} alone."
        )
    if scores is not None and len(scores) != len(named):
        raise OptionError(f"{ref('weights')} needs one number for each of {len(named):,} pairs.")
    favours = favours or [labels[-1] if labels else HIGH] * len(named)
    favours = [each if (at := position_of(each, labels)) < 0 else labels[at] for each in favours]
    scores = [1.0] * len(named) if scores is None else np.asarray(scores).tolist()
    rules = tuple(Rule(a, b, *rest) for (a, b), *rest in zip(named, favours, scores, strict=True))
    ties = TrainingOptions(ties=ties).ties
    signature = (
        VoteSignature(target=target, classes=labels, rules=rules, ties=ties)
        if labels
        else SumSignature(
            target=target, task="survival" if event else "regression", event=event, rules=rules
        )
    )
    try:
        return storage.from_data(storage.to_data(signature), [type(signature)])
    except storage.FormatError as fault:
        raise OptionError(f"These pairs make no signature: {fault}.") from None
