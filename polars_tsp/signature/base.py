"""What every signature does. A model adds how it learns, scores and explains."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import polars as pl

from polars_tsp._core.checks import FilePath, counted, listing, whole_number
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.notes import warning
from polars_tsp._core.parallel import Runner
from polars_tsp._core.wording import Wording
from polars_tsp.data.columns import Columns
from polars_tsp.data.dataset import Source
from polars_tsp.data.options import ValueOptions
from polars_tsp.report.text import printable
from polars_tsp.results import SignatureRecord
from polars_tsp.results.signature import Label
from polars_tsp.signature import export, risk, storage
from polars_tsp.signature.export.expression import expression
from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.gene_order import UsualRank, check_order, usual_order
from polars_tsp.signature.model_options import Calling, Predicting, TrainingOptions, Units
from polars_tsp.signature.predictions import (
    UNDECIDED,
    Predictions,
    name_classes,
    prediction_column,
    score_columns,
)
from polars_tsp.signature.rule import Rule, genes_of, rule_types
from polars_tsp.signature.samples import NewSamples, beside
from polars_tsp.signature.sizes import SIZES, accuracy_by_size, smallest_good_size
from polars_tsp.signature.storage import added
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation import external
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.outcomes import OUTCOMES
from polars_tsp.study.outcomes.base import HIGH

_LEAST_BATCH, _LEAST_REFERENCE = 20, 10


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
    """The size of the training table and the options in force. Predictions never use it."""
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
        k = smallest_good_size(rows) if rows else sizes[-1]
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

    def read(self, frame: Source, options: ValueOptions, *, scaled: bool = False) -> NewSamples:
        """Its genes in a table, unless their order is reversed, or gone and not to be `scaled`."""
        new = NewSamples.of(frame, self.genes, options, self.trained)
        if self.gene_order:
            check_order(self.gene_order, new, self.units, may_be_scaled=scaled)
        return new

    def predict(
        self,
        frame: Source,
        *,
        ids: Columns = None,
        min_probability: float | None = None,
        times: float | Sequence[float] | None = None,
        layer: str | None = None,
        use_raw: bool | None = None,
        gene_symbols: str | None = None,
        units: Units | None = None,
    ) -> pl.DataFrame:
        """Predict each row on its own. Genes are matched by name, and other columns ignored.

        Args:
            ids: The columns to keep. By default, the training table's identifiers, or else the
                text columns that differ in each row.
            min_probability: Make no call with a lower probability.
            times: Give the probability of survival until these, in the units of the target.
            layer: Of an AnnData object. By default the one of training, and "X" for X.
            use_raw: Read an AnnData object's `raw`.
            gene_symbols: The column of an AnnData object's `var` that names the genes.
            units: "ct" if higher means less, or "expression" if it surely means more.

        Returns:
            The ids, `prediction`, the model's columns, `n_genes` (those with a value), `unusual`,
            and the `reason` where there is no prediction.
        """
        asked = Predicting(min_probability=min_probability, times=times)
        reading = ValueOptions(layer=layer, use_raw=use_raw, gene_symbols=gene_symbols, units=units)
        new = self.read(frame, reading)
        predicted = self.predict_arrays(new.values, min_probability)
        risks = self._risk_columns(predicted.scores[:, :1].ravel(), asked.all_times)
        scored = new.values[~np.isnan(predicted.scores).all(axis=1)]
        if len(scored) >= _LEAST_BATCH and (shift := self.level_shift(scored)):
            warning(
                "signature.level",
                f"These {len(scored):,} samples lie far from the training level: {shift}.",
                "They can still be ranked, but if the platform or the laboratory is another, the "
                "calls may be off. `recalibrate` centres a signature on local samples.",
            )
        results = {
            "prediction": prediction_column(self.classes, predicted.winners, predicted.scores),
            **predicted.counts,
            **score_columns(self.classes, self.score_name, predicted.scores),
            **risks,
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
        use_raw: bool | None = None,
        gene_symbols: str | None = None,
        units: Units | None = None,
    ) -> pl.DataFrame:
        """For each row with a prediction, the `most` genes or rules that weighed most in it.

        Returns:
            The ids, `prediction`, the class that came second as `against`, `gene` or `rule`, and
            its `contribution` to the prediction, which is negative if it spoke against it.
        """
        reading = ValueOptions(layer=layer, use_raw=use_raw, gene_symbols=gene_symbols, units=units)
        new, most = self.read(frame, reading), whole_number("most", most, least=1)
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

    def recalibrate(
        self,
        frame: Source,
        *,
        layer: str | None = None,
        use_raw: bool | None = None,
        gene_symbols: str | None = None,
        units: Units | None = None,
    ) -> Self:
        """A copy for another platform or laboratory, centred on reference samples from there.

        No labels are read, so the reference needs about the training table's mix of patients. The
        other arguments are those of `predict`.
        """
        reading = ValueOptions(layer=layer, use_raw=use_raw, gene_symbols=gene_symbols, units=units)
        new = self.read(frame, reading, scaled=True)
        usable = ~np.isnan(self.predict_arrays(new.values).scores).all(axis=1)
        if usable.sum() < _LEAST_REFERENCE:
            raise InputError(
                f"A reference needs {_LEAST_REFERENCE} samples that get a prediction, and this "
                f"one has {usable.sum():,}. Give more samples, with half of the genes or more."
            )
        listed = [each.gene for each in self.gene_order if each.gene in new.columns]
        data, weights = new.dataset, np.ones(usable.sum())
        return replace(
            self.centred_on(new.values[usable]),
            gene_order=usual_order(listed, new.values_of(listed)[usable], weights),
            layer=data.layer,
            use_raw=data.use_raw,
            units=data.units,
            training=self.training | {"n_reference": int(usable.sum())},
        )

    def export(self, path: FilePath, samples: Source | None = None) -> None:
        """Write a table (.csv), a workbook with live formulas (.xlsx), or a function in R (.R).

        Args:
            samples: A table to fill the workbook with. Without it, its columns are left empty.
        """
        if samples is None:
            return export.write(self.formula(), path)
        new = self.read(samples, ValueOptions())
        ids = new.ids(None, self.ids, [self.target])[:1]
        names = ids[0].alias("").cast(pl.String).fill_null("").to_list() if ids else []
        return export.write(self.formula(), path, export.Samples(names, new.values))

    def expr(self, *, units: Units | None = None) -> pl.Expr:
        """`prediction` as a polars expression, also for lazy frames. Names must match exactly.

        Args:
            units: "ct" or "expression". By default, those of the training table.
        """
        is_ct = (ValueOptions(units=units).units or self.units) == "ct"
        return expression(replace(self.formula(), is_ct=is_ct))

    def save(self, path: FilePath) -> None:
        """Write the signature as JSON, whole or not at all."""
        if not self.rules:
            raise InputError("This signature has no rules to save. Fit it on more features.")
        storage.write(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        """By way of the stored form, so that a pickle outlasts any change to this class."""
        unsaved = {"left_out": self.left_out, "notes": self.notes}
        return resolve_name("polars_tsp.signature:unpickle"), (storage.to_data(self), unsaved)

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
    def _wording(self) -> Wording:
        return OUTCOMES[self.task].wording

    @property
    def _subject(self) -> str:
        return self._wording.predicted.format(self.target)

    def _lines(self) -> list[str]:
        numbered = [f"{number:3}. {words}" for number, words in enumerate(self.in_words(), start=1)]
        return [self._title(counted(len(self.rules), "rule")), *numbered]

    def _risk_columns(self, risks: Reals, times: list[float]) -> dict[str, pl.Series]:
        columns = {}
        if self.cutoff is not None:
            groups = np.where(np.isnan(risks), UNDECIDED, risks > self.cutoff)
            columns["risk_group"] = name_classes(["low", "high"], groups)
        for time, column in zip(
            times, self.survival_at(risks, times).T if times else (), strict=True
        ):
            columns[f"survival_{time:.15g}"] = pl.Series(column, nan_to_null=True)
        return columns

    def _formula(self, **parts: Any) -> Formula:
        if not self.rules:
            raise InputError("This signature has no rules to export. Fit it on more features.")
        description = [self._lines()[0] + ".", self.decision_in_words()]
        common: dict[str, Any] = {
            "description": list(map(printable, description)),
            "weights": self.terms(np.zeros((1, len(self.genes)))).weights,
            "is_ct": self.units == "ct",
        }
        own = ("classes", "score_name", "genes", "cutoff", "baseline")
        return Formula(**common | {name: getattr(self, name) for name in own} | parts)

    def _title(self, size: str) -> str:
        classes = f" ({listing(self.classes)})" if self.classes else ""
        return f"Signature for {self.target!r}{classes}: {size}"
