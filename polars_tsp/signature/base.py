"""What every signature does. A model adds how it learns, scores and explains."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from polars_tsp._core.checks import FilePath, counted, listing, whole_number
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.parallel import Runner
from polars_tsp._core.wording import Wording
from polars_tsp.data.columns import Columns
from polars_tsp.data.dataset import Source
from polars_tsp.results import SignatureRecord
from polars_tsp.results.signature import Label
from polars_tsp.signature import storage
from polars_tsp.signature.model_options import Calling, TrainingOptions
from polars_tsp.signature.predictions import (
    UNDECIDED,
    Predictions,
    name_classes,
    prediction_column,
    score_columns,
)
from polars_tsp.signature.rule import Rule, rule_types
from polars_tsp.signature.samples import NewSamples, beside
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation import external
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.outcomes import OUTCOMES
from polars_tsp.study.outcomes.base import HIGH


class Terms(NamedTuple):
    """Each sample's scores as a weighted sum of its terms, such as ranks or votes."""

    kind: str
    names: list[str]
    values: Reals
    """Rows × terms."""
    weights: Reals
    """Terms × classes, or × 1."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Signature(ABC):
    """Predicts from the order of a few genes within one sample. Its fields are its file."""

    model: ClassVar[str]
    default_k: ClassVar[int]
    """A model that has none cannot be fitted."""
    score_name: ClassVar[str] = "probability"
    """What a sample's score for a class is."""

    target: str
    task: str = "classification"
    classes: tuple[Label, ...] = ()
    event: str | None = None
    ids: tuple[str, ...] = ()
    """The columns that identified the training samples."""
    training: dict[str, Any] = field(default_factory=dict)
    """The size of the training table and the options in force. Predictions never use it."""
    rules: tuple[Rule, ...]
    """The pairs, by class and then best first."""
    left_out: dict[str, str] = field(default_factory=dict, compare=False)
    """Column → why it was not searched. Like `notes`, it is not saved."""
    notes: list[str] = field(default_factory=list, compare=False)

    @classmethod
    def of(cls, training: TrainingSet, **fields: Any) -> Self:
        outcome = training.outcome
        return cls(target=outcome.name, task=outcome.task, classes=training.classes, **fields)

    @classmethod
    def check_options(cls, options: TrainingOptions) -> None:
        """Refuse those that belong to another model."""
        if len(options.sizes) > 1 or options.ties != "abstain":
            raise OptionError(
                f"Only votes take {ref('ties')} or several {ref('k')}. Add {ref('model', 'votes')}."
            )

    @classmethod
    def train(cls, training: TrainingSet, options: TrainingOptions, runner: Runner) -> Self:
        """Learn from a study. The signature has no rules if no pair tells anything."""
        raise NotImplementedError

    @abstractmethod
    def score(self, values: Reals) -> Predictions:
        """From rows × `genes`, with NaN for missing values."""

    @abstractmethod
    def terms(self, values: Reals) -> Terms:
        """What `score` adds up."""

    @abstractmethod
    def decision_in_words(self) -> str:
        """How the genes become a prediction."""

    @abstractmethod
    def method_in_words(self) -> str:
        """How it was made, for a paper."""

    def fault(self) -> str | None:
        """What is amiss with the fields, as a file gave them."""
        if self.task not in OUTCOMES:
            return "'task' is missing or of the wrong type"
        classes = self.classes
        if len({type(label) for label in classes}) > 1 or len(set(classes)) < len(classes):
            return "'classes' are not different labels of one type"
        if len(classes) == 1 or bool(classes) != (self.task == "classification"):
            return "'classes' are two or more for a classification, and else none"
        for number, rule in enumerate(self.rules, start=1):
            if rule.a == rule.b:
                return f"rule {number} needs two different genes"
            if rule.favours not in (allowed := classes or (HIGH,)):
                return (
                    f"rule {number} favours {rule.favours!r}, which is none of {listing(allowed)}"
                )
            if classes and rule.score < 0:
                return f"rule {number} needs a score of at least 0"
        return self.model_fault() if self.rules else "it has no rules"

    def model_fault(self) -> str | None:
        """The same for the model's own fields."""
        return None

    @property
    def pairs(self) -> pl.DataFrame:
        """`a, b, favours, score`: one row a rule."""
        types = rule_types(self.classes) | {"score": pl.Float64()}
        return pl.DataFrame(self.rules, types, orient="row")

    @property
    def genes(self) -> list[str]:
        """The columns that it reads."""
        return list(dict.fromkeys(gene for rule in self.rules for gene in (rule.a, rule.b)))

    @property
    def weights(self) -> pl.DataFrame:
        """One row a gene of a panel, or else a rule: `weight_<class>`, or `weight`."""
        terms = self.terms(np.zeros((1, len(self.genes))))
        names = [f"weight_{label}" for label in self.classes] or ["weight"]
        columns = dict(zip(names, terms.weights.T, strict=True))
        return pl.DataFrame({terms.kind: terms.names} | columns)

    def in_words(self) -> list[str]:
        """One sentence a rule."""
        higher = f"a higher {self._subject}"
        return [
            f"{rule.a} > {rule.b} speaks for {rule.favours if self.classes else higher}."
            for rule in self.rules
        ]

    def predict_arrays(self, values: Reals, min_probability: float | None = None) -> Predictions:
        """`score`, without the calls that lack evidence."""
        min_probability = Calling(min_probability=min_probability).min_probability
        if min_probability is not None and not (self.classes and self.score_name == "probability"):
            raise OptionError(
                f"This signature gives no probabilities. Leave out {ref('min_probability')}."
            )
        if not self.rules:
            nothing = np.full((len(values), len(self.classes)), np.nan)
            return Predictions.of(nothing, np.full(len(values), UNDECIDED), "no rules")
        present = np.count_nonzero(~np.isnan(values), axis=1)
        flat = np.fmin.reduce(values, axis=1) == np.fmax.reduce(values, axis=1)
        predicted = self.score(values).without(flat, "all genes equal")
        predicted = predicted.without(2 * present < values.shape[1], "under half of the genes")
        if min_probability is None:
            return predicted
        unsure = predicted.scores.max(axis=1) < min_probability
        doubted = predicted.without(unsure, f"probability under {min_probability:g}")
        return replace(doubted, scores=predicted.scores)

    def predict(
        self,
        frame: Source,
        *,
        ids: Columns = None,
        min_probability: float | None = None,
        layer: str | None = None,
    ) -> pl.DataFrame:
        """Predict each row on its own. Genes are matched by name, and other columns ignored.

        Args:
            ids: The columns to keep. By default, the training table's identifiers, or else the
                text columns that differ in each row.
            min_probability: Make no call with a lower probability.
            layer: Of an AnnData object, in place of X.

        Returns:
            The ids, `prediction`, the model's columns, `n_genes` (those with a value), `unusual`,
            and the `reason` where there is no prediction.
        """
        new = NewSamples.of(frame, self.genes, layer)
        predicted = self.predict_arrays(new.values, min_probability)
        results = {
            "prediction": prediction_column(self.classes, predicted.winners, predicted.scores),
            **predicted.counts,
            **score_columns(self.classes, self.score_name, predicted.scores),
            "n_genes": np.count_nonzero(~np.isnan(new.values), axis=1),
            "unusual": pl.Series(predicted.outlier_score, nan_to_null=True) > 1,
            "reason": pl.Series(predicted.reasons.tolist(), dtype=pl.String),
        }
        return beside(new.ids(ids, self.ids, [self.target]), pl.DataFrame(results))

    def explain(
        self,
        frame: Source,
        most: int = 10,
        *,
        ids: Columns = None,
        min_probability: float | None = None,
        layer: str | None = None,
    ) -> pl.DataFrame:
        """For each row with a prediction, the `most` genes or rules that weighed most in it.

        Returns:
            The ids, `prediction`, the class that came second as `against`, `gene` or `rule`, and
            its `contribution` to the prediction, which is negative if it spoke against it.
        """
        new, most = NewSamples.of(frame, self.genes, layer), whole_number("most", most, least=1)
        predicted, terms = self.predict_arrays(new.values, min_probability), self.terms(new.values)
        rows = np.flatnonzero(predicted.winners != UNDECIDED)
        winners, others = predicted.winners[rows], np.nan_to_num(predicted.scores[rows], nan=-1)
        others[np.arange(len(rows)), winners] = -np.inf
        seconds = others.argmax(axis=1)
        leads = terms.weights.T[winners] - terms.weights.T[seconds] * bool(self.classes)
        contributions = terms.values[rows] * leads
        order = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :most]
        again = np.repeat(np.arange(len(rows)), order.shape[1])
        results = {
            "prediction": prediction_column(self.classes, winners, predicted.scores[rows]).gather(
                again
            ),
            **({"against": name_classes(self.classes, seconds[again])} if self.classes else {}),
            terms.kind: pl.Series(terms.names).gather(order.ravel()),
            "contribution": np.take_along_axis(contributions, order, axis=1).ravel(),
        }
        kept = new.ids(ids, self.ids, [self.target])
        return beside(
            [pl.Series(c.name, c.alias("id").gather(rows[again])) for c in kept],
            pl.DataFrame(results),
        )

    validate = external.validate

    def save(self, path: FilePath) -> None:
        """Write the signature as JSON, whole or not at all."""
        if not self.rules:
            raise InputError("This signature has no rules to save. Fit it on more features.")
        storage.write(self, path)

    def __repr__(self) -> str:
        numbered = [f"{number:3}. {words}" for number, words in enumerate(self.in_words(), start=1)]
        title = self._title(counted(len(self.rules), "rule"))
        return "\n".join([title, *numbered, self.decision_in_words()])

    @property
    def record(self) -> SignatureRecord:
        """For a report."""
        rules = list(zip((rule[:3] for rule in self.rules), self.in_words(), strict=True))
        words = self.decision_in_words(), self.method_in_words()
        return SignatureRecord(self.classes, self.weights, rules, *words)

    @property
    def _wording(self) -> Wording:
        return OUTCOMES[self.task].wording

    @property
    def _subject(self) -> str:
        return self._wording.predicted.format(self.target)

    def _title(self, size: str) -> str:
        classes = f" ({listing(self.classes)})" if self.classes else ""
        return f"Signature for {self.target!r}{classes}: {size}"
