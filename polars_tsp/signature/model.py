"""What every signature stores, and what a kind of model adds: how it learns and scores."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self, get_args

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.parallel import Runner
from polars_tsp._core.wording import Wording
from polars_tsp.data.options import ValueOptions
from polars_tsp.report.text import printable
from polars_tsp.results import SignatureRecord
from polars_tsp.results.signature import Label
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.gene_order import UsualRank
from polars_tsp.signature.model_options import Calling, TrainingOptions, Units
from polars_tsp.signature.predictions import (
    UNDECIDED,
    Predictions,
)
from polars_tsp.signature.rule import Rule, genes_of, rule_types
from polars_tsp.signature.sizes import SIZES, accuracy_by_size, smallest_good_size
from polars_tsp.signature.storage import added
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats import risk
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.outcomes import OUTCOMES
from polars_tsp.study.outcomes.base import HIGH, Link


class Terms(NamedTuple):
    """Each sample's scores as a weighted sum of its terms, such as ranks or votes."""

    kind: str
    names: list[str]
    values: Reals
    """Rows × terms."""
    weights: Reals
    """Terms × classes, or × 1."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Model(ABC):
    """A signature as it works on arrays. Its fields are its file."""

    model: ClassVar[str]
    default_k: ClassVar[int]
    """A model that has none cannot be fitted."""
    score_name: ClassVar[str] = "probability"
    """What a sample's score for a class is."""

    target: str
    task: str = "classification"
    classes: tuple[Label, ...] = ()
    positive: Label | None = added(3, None)  # noqa: RUF009
    """Of two classes, the one that a validation speaks of. No call depends on it."""
    event: str | None = None
    censored: str | None = added(3, None)
    event_value: tuple[str, ...] = added(3, ())
    last_follow_up: str | None = added(3, None)
    layer: str | None = added(3, None)
    use_raw: bool = added(3, False)
    units: str | None = added(3, None)
    ids: tuple[str, ...] = ()
    """The columns that identified the training samples."""
    training: dict[str, Any] = field(default_factory=dict)
    """The size of the training table and the options in force. No score depends on it."""
    rules: tuple[Rule, ...]
    """The pairs, by class and then best first."""
    gene_order: tuple[UsualRank, ...] = added(3, ())
    cutoff: float | None = added(3, None)
    """The median of the held-out risks. A higher one is called high."""
    share_high: float | None = added(3, None)
    """The share of the training samples above `cutoff`."""
    baseline: tuple[risk.SurvivalPoint, ...] = added(3, ())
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
        if options.ties != "abstain":
            raise OptionError(f"Only votes take {ref('ties')}. Add {ref('model', 'votes')}.")

    @classmethod
    def train(cls, training: TrainingSet, options: TrainingOptions, runner: Runner) -> Self:
        """Learn from a study. The signature has no rules if no pair tells anything."""
        sizes = SIZES if options.k == "auto" else options.sizes or [cls.default_k]
        if len(sizes) == 1:
            return cls.fit_size(training, options, sizes[0], runner)
        rows = cls.accuracy_by_size(training, options, sizes, runner)
        chance = training.outcome.chance(training.design.weights)
        k = smallest_good_size(rows, chance) if rows else sizes[-1]
        fitted = cls.fit_size(training, options, k, runner)
        return replace(fitted, training={"chosen_k": k, "by_size": rows})

    @classmethod
    def fit_sizes(
        cls, training: TrainingSet, options: TrainingOptions, sizes: Sequence[int], runner: Runner
    ) -> list[Self]:
        """A signature for each number of pairs, from one search, and good enough to compare."""
        raise NotImplementedError

    @classmethod
    def fit_size(
        cls, training: TrainingSet, options: TrainingOptions, k: int, runner: Runner
    ) -> Self:
        """The finished signature of one size."""
        return cls.fit_sizes(training, options, [k], runner)[0]

    @classmethod
    def accuracy_by_size(
        cls, training: TrainingSet, options: TrainingOptions, sizes: Sequence[int], runner: Runner
    ) -> list[dict[str, Any]]:
        return accuracy_by_size(
            training, sizes, lambda part: cls.fit_sizes(part, options, sizes, runner.quiet())
        )

    @abstractmethod
    def score(self, values: Reals) -> Predictions:
        """From rows × `genes`, with NaN for missing values."""

    @abstractmethod
    def terms(self, values: Reals) -> Terms:
        """What `score` adds up."""

    @abstractmethod
    def formula(self) -> Formula:
        """The same as plain numbers, for the exports."""

    @abstractmethod
    def decision_in_words(self) -> str:
        """How the genes become a prediction."""

    @abstractmethod
    def method_in_words(self) -> str:
        """How it was made, for a paper."""

    def centred_on(self, values: Reals) -> Self:
        """A copy that gives these rows the mean score that the training samples had."""
        raise self.not_stored("training level to centre on")

    def level_shift(self, values: Reals) -> str | None:
        """How these rows lie far from the training samples, if they do, as a clause."""
        return None

    def not_stored(self, what: str) -> InputError:
        return InputError(
            f"This signature stores no {what}. Votes, published pairs and files of format 1 or 2 "
            f"have none. Fit it again, with {ref('model', 'panel')} or {ref('model', 'pairs')}."
        )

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
        if self.positive is not None and self.positive not in classes:
            return "'positive' is none of 'classes'"
        if self.units not in (None, *get_args(Units)):
            return "'units' is unknown"
        if self.layer is not None and self.use_raw:
            return "it has both 'layer' and 'use_raw'"
        if not risk.is_sound(self.baseline):
            return "'baseline' needs rising times and falling survival"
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
        return genes_of(self.rules)

    @property
    def weights(self) -> pl.DataFrame:
        """One row a gene of a panel, or else a rule: `weight_<class>`, or `weight`."""
        terms = self.terms(np.zeros((1, len(self.genes))))
        names = [f"weight_{label}" for label in self.classes] or ["weight"]
        columns = dict(zip(names, terms.weights.T, strict=True))
        return pl.DataFrame({terms.kind: terms.names} | columns)

    @property
    def by_size(self) -> pl.DataFrame | None:
        """`k, n_genes, metric, value, se, chosen`, from the inner folds, if sizes were compared."""
        if not (rows := self.training.get("by_size")):
            return None
        return pl.DataFrame(rows).with_columns(chosen=pl.col("k") == self.training["chosen_k"])

    @property
    def horizon(self) -> float | None:
        """The last time for which it gives the probability of survival."""
        return self.baseline[-1].time if self.baseline else None

    @property
    def trained(self) -> ValueOptions:
        """Which values of an AnnData it was learnt from."""
        return ValueOptions(layer=self.layer, use_raw=self.use_raw or None)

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

    def survival_at(self, risks: Reals, times: Sequence[float]) -> Reals:
        """Rows × times: the probability of no event until then."""
        if self.task != "survival":
            raise OptionError(f"This signature predicts no survival. Leave out {ref('times')}.")
        if self.horizon is None and self.cutoff is not None:
            raise InputError(
                f"The training table had too few events for a survival curve. Drop {ref('times')}."
            )
        if self.horizon is None:
            raise self.not_stored("baseline survival")
        if max(times) > self.horizon:
            raise OptionError(
                f"Too few training samples were followed until {max(times):g}. Give "
                f"{ref('times')} up to {self.horizon:g}, in the units of {self.target!r}."
            )
        return risk.survival_at(self.baseline, risks, times)

    def __repr__(self) -> str:
        lines = [*self._lines(), self.decision_in_words()]
        if self.cutoff is not None:
            lines.append(f"A risk above {self.cutoff:g} is high.")
        return "\n".join(map(printable, lines))

    @property
    def record(self) -> SignatureRecord:
        """For a report."""
        rules = list(zip((rule[:3] for rule in self.rules), self.in_words(), strict=True))
        words = self.decision_in_words(), self.method_in_words()
        return SignatureRecord(self.classes, self.weights, rules, *words, by_size=self.by_size)

    @property
    def link(self) -> Link:
        return OUTCOMES[self.task].link

    @property
    def _wording(self) -> Wording:
        return OUTCOMES[self.task].wording

    @property
    def _subject(self) -> str:
        return self._wording.predicted.format(self.target)

    def _lines(self) -> list[str]:
        numbered = [f"{number:3}. {words}" for number, words in enumerate(self.in_words(), start=1)]
        return [self._title(counted(len(self.rules), "rule")), *numbered]

    def _formula(self, **parts: Any) -> Formula:
        if not self.rules:
            raise InputError("This signature has no rules to export. Fit it on more features.")
        description = [self._lines()[0] + ".", self.decision_in_words()]
        common: dict[str, Any] = {
            "description": list(map(printable, description)),
            "weights": self.terms(np.zeros((1, len(self.genes)))).weights,
            "is_ct": self.units == "ct",
        }
        own = ("link", "classes", "score_name", "genes", "cutoff", "baseline")
        return Formula(**common | {name: getattr(self, name) for name in own} | parts)

    def _title(self, size: str) -> str:
        classes = f" ({listing(self.classes)})" if self.classes else ""
        return f"Signature for {self.target!r}{classes}: {size}"
