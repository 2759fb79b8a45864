"""How well a signature predicts: the result of a cross-validation, or of a new cohort."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.atomic import write_text
from polars_tsp._core.checks import FilePath
from polars_tsp._core.notes import Note
from polars_tsp.report.signature import render_validation
from polars_tsp.report.verdict import details_in_words, validation_finding
from polars_tsp.results import ValidationRecord
from polars_tsp.results.signature import Label
from polars_tsp.results.validation import MainFigures, decision_table
from polars_tsp.signature.predictions import prediction_column, score_columns
from polars_tsp.signature.rule import rule_types
from polars_tsp.signature.samples import beside
from polars_tsp.signature.validation import stored
from polars_tsp.signature.validation.evaluation import Evaluation, evaluate
from polars_tsp.stats.design import Design
from polars_tsp.stats.metrics import Estimate, Scores
from polars_tsp.study.outcomes import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHARES = ("share_favoured", "share_others", "share_tied", "p_value", "p_adjusted")
_FIGURE = {"metric": pl.String(), **dict.fromkeys(Estimate._fields, pl.Float64())}


def note_uncalled(calls: NDArray[np.int64]) -> Iterator[Note]:
    if missing := np.count_nonzero(calls < 0):
        fact = (
            f"There was too little evidence for {missing:,} of {calls.size:,} predictions, "
            "which count against the signature."
        )
        yield Note("validation.no_call", "info", fact)


def _strata_table(evaluation: Evaluation) -> pl.DataFrame:
    types = {"stratum": pl.String(), "n": pl.Int64()} | _FIGURE
    return pl.DataFrame(evaluation.by_stratum, types, orient="row").fill_nan(None)


def _figure(name: str, doc: str) -> Any:
    def value(self: "Validation") -> float | None:
        estimate = self.estimates.get(name)
        return None if estimate is None else estimate.value

    return property(value, doc=doc)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Validation:
    """How well signatures predicted samples that they never saw.

    A sample without a prediction counts as an error, and ties with every score. A figure is None
    where the kind of target has none, or where nothing was predicted.
    """

    outcome: Outcome
    design: Design
    classes: list[Label]
    repeats: list[Scores]
    samples: dict[str, list[Any]]
    """The identifiers, target and design, by column."""
    held_out_in: list[list[int]] = field(default_factory=list)
    """Repeats × samples: the fold, from 0. Empty for a new cohort."""
    chosen: list[list[tuple[str, str, Label]]] = field(default_factory=list)
    """For each fold of each repeat, the `a`, `b` and `favours` of its rules."""
    replicated: list[dict[str, Any]] = field(default_factory=list)
    """The rows of `replication`."""
    options: dict[str, Any]
    """The options in force, with the seed, and `folds` and `repeats` as they were run."""
    baselines: list[dict[str, Any]] = field(default_factory=list)
    """The rows of `comparison` for other models of the genes."""
    cutoff: float | None = None
    """The risk above which the signature calls a sample high."""
    training_share_high: float | None = None
    """The share of its training samples above that."""
    coded_notes: tuple[Note, ...]
    within: "Validation | None" = None
    """Where a few strata were held out whole: the same for new samples of the known strata."""

    balanced_accuracy = _figure("balanced_accuracy", "The mean of the classes' sensitivities.")
    accuracy = _figure("accuracy", "The share of right predictions.")
    auc = _figure("auc", "The area under the ROC curve, or its mean over more than two classes.")
    sensitivity = _figure("sensitivity", "For the `positive` class, or the mean over more.")
    specificity = _figure("specificity", "For the `positive` class, or the mean over more.")
    ppv = _figure("ppv", "How often a positive call is right, at `prevalence`.")
    npv = _figure("npv", "How often a negative call is right, at `prevalence`.")
    log_loss = _figure("log_loss", "Of the probabilities, with the classes weighed equally.")
    concordance = _figure("concordance", "How often the earlier event had the higher risk.")
    hazard_ratio = _figure("hazard_ratio", "Of the risks above their cohort's median.")
    hazard_ratio_per_sd = _figure("hazard_ratio_per_sd", "For a standard deviation more of risk.")
    share_high = _figure("share_high", "The share of risks above the signature's cut-off.")
    correlation = _figure("correlation", "Pearson's, of predicted and actual amounts.")

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate(self.outcome, self.design, self.repeats, self.options, self.held_out_in)

    @cached_property
    def _main(self) -> MainFigures:
        return MainFigures(
            n_samples=len(self.design.groups),
            n_folds=len(self.chosen),
            options=self.options | {"prevalence": self.prevalence},
            terms=self.design.terms,
            chance=self.chance,
            estimates=self.estimates,
        )

    @cached_property
    def record(self) -> ValidationRecord:
        """All figures, for a report."""
        return ValidationRecord(
            **vars(self._main),
            target=self.outcome.name,
            wording=self.outcome.worded(covariates=False),
            classes=self.classes,
            positive=self.positive,
            training_share_high=self.training_share_high,
            ranking=self.evaluation.ranking,
            p_values=self.evaluation.p_values,
            charts=self.evaluation.charts,
            by_stratum=self.by_stratum,
            by_stratum_alone=_strata_table(self.evaluation.unadjusted),
            comparison=self.comparison,
            per_class=self.per_class,
            confusion=self.confusion,
            recurrence=self.recurrence,
            replication=self.replication,
            notes=self.coded_notes,
            within=self.within._main if self.within else None,
        )

    @property
    def positive(self) -> Label | None:
        """The one of two classes that sensitivity, predictive values and the plots speak of."""
        return None if (at := self.outcome.positive_class) is None else self.classes[at]

    @property
    def prevalence(self) -> float | None:
        """The share of the positive class that `ppv`, `npv` and the decision curve assume."""
        return None if self.positive is None else self.evaluation.estimator.prevalence

    @property
    def threshold(self) -> float | None:
        """The score from which the positive class was called, if one was chosen."""
        return self.options.get("threshold")

    @property
    def log_rank_p(self) -> float | None:
        """Of the risks above their cohort's median against the others, given the covariates."""
        return self.evaluation.p_values.get("log_rank_p")

    @property
    def auc_at(self) -> dict[float, float]:
        """Time → how often a sample with an event by then had a higher risk than one without."""
        times = self.evaluation.estimator.times if self.estimates else ()
        return {time: self.estimates[f"auc_at_{time:g}"].value for time in times}

    @property
    def by_stratum(self) -> pl.DataFrame:
        """`stratum, n, metric, value, low, high`: the AUC, concordance or correlation in each."""
        return _strata_table(self.evaluation)

    @property
    def comparison(self) -> pl.DataFrame:
        """`model, metric, value, low, high, p_value`: the signature alone, and its rivals."""
        types = {"model": pl.String()} | _FIGURE | {"p_value": pl.Float64()}
        rivals = [tuple(row[name] for name in types) for row in self.baselines]
        rows = [*self.evaluation.comparison, *rivals]
        return pl.DataFrame(rows, types, orient="row").fill_nan(None)

    @property
    def decision_curve(self) -> pl.DataFrame:
        """`event, threshold`, and the net benefit of `signature`, `treat_all` and `treat_none`."""
        return decision_table(self.evaluation.charts)

    @property
    def notes(self) -> list[str]:
        return [str(note) for note in self.coded_notes]

    @property
    def predicted(self) -> list[list[int]]:
        """Repeats × samples: the position of the predicted class, or −1 for none."""
        return [each.calls.tolist() for each in self.repeats]

    @property
    def chance(self) -> float:
        """The main figure of guessing. Of classes, only those that were tested count."""
        return self.outcome.chance(self.evaluation.estimator.weights)

    @property
    def beats_chance(self) -> bool:
        """Whether the whole interval of the main figure lies above `chance`."""
        return self._main.beats_chance

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Each figure with its 95% interval, the main one first. Repeats are averaged."""
        found, risks = self.evaluation.estimates, self.repeats[0].values[:, 0]
        if found and self.cutoff is not None:
            high = self.evaluation.plain.share(risks > self.cutoff, ~np.isnan(risks))
            return found | {"share_high": high}
        return found

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Each figure's 95% interval."""
        return {name: (each.low, each.high) for name, each in self.estimates.items()}

    @property
    def per_class(self) -> pl.DataFrame:
        """Each class against the rest: `sensitivity`, `specificity` and `auc`, with intervals."""
        ends = ("", "_low", "_high")
        return pl.DataFrame(
            {"class": label}
            | {n + end: x for n, each in own.items() for end, x in zip(ends, each, strict=True)}
            for label, own in zip(self.classes, self.evaluation.by_class, strict=True)
        )

    @property
    def confusion(self) -> pl.DataFrame:
        """One row for each `actual` class: `predicted_<class>` counts, then `no_prediction`."""
        names = [*(f"predicted_{label}" for label in self.classes), "no_prediction"]
        calls = np.array(self.predicted) % len(names)  # No prediction, −1, is the last column.
        own = (calls[:, self.outcome.values == at].ravel() for at in range(len(self.classes)))
        counts = np.reshape(
            [np.bincount(each, minlength=len(names)) for each in own], (-1, len(names))
        )
        return pl.DataFrame({"actual": self.classes} | dict(zip(names, counts.T, strict=True)))

    @property
    def predictions(self) -> pl.DataFrame:
        """`samples`, with any `repeat` and `fold` (from 1), `prediction` and each class's score."""
        n_repeats, results = len(self.repeats), dict[str, Any]()
        if self.held_out_in:
            results["repeat"] = np.repeat(np.arange(n_repeats), len(self.design.groups)) + 1
            results["fold"] = np.ravel(self.held_out_in) + 1
        scores = np.concatenate([each.values for each in self.repeats])
        results["prediction"] = prediction_column(self.classes, np.ravel(self.predicted), scores)
        results |= score_columns(self.classes, self.repeats[0].name, scores)
        samples = [pl.Series(name, cells * n_repeats) for name, cells in self.samples.items()]
        return beside(samples, pl.DataFrame(results))

    @property
    def recurrence(self) -> pl.DataFrame:
        """`a, b, favours, n_folds, share`: how many folds chose each rule, most frequent first."""
        rules = [rule for fold in self.chosen for rule in fold]
        return (
            pl.DataFrame(rules, rule_types(self.classes), orient="row")
            .group_by(*rule_types(self.classes), maintain_order=True)
            .agg(n_folds=pl.len().cast(pl.Int64))
            .with_columns(share=pl.col("n_folds") / len(self.chosen))
            .sort("n_folds", descending=True, maintain_order=True)
        )

    @property
    def replication(self) -> pl.DataFrame:
        """Each pair in a new cohort: how often a > b on each side, and whether it `replicates`."""
        types = {"n_used": pl.Int64(), **dict.fromkeys(_SHARES, pl.Float64())}
        return pl.DataFrame(
            self.replicated, rule_types(self.classes) | types | {"replicates": pl.Boolean()}
        )

    @property
    def finding(self) -> str:
        """The main figures in words."""
        return validation_finding(self._main)

    def plot(self, name: str | None = None) -> "Figure":
        """The main charts, or the one with a name such as "roc", "decision" or "forest"."""
        from polars_tsp.report.figures.validation import plot_validation

        return plot_validation(self.record, name)

    def write_report(self, path: FilePath) -> None:
        """Write one HTML file that needs nothing else, whole or not at all."""
        write_text(path, render_validation(self.record))

    def to_data(self) -> dict[str, Any]:
        """What `json.dumps` can write and `from_data` takes back."""
        return stored.to_data(vars(self)) | {"within": self.within and self.within.to_data()}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        within = cls.from_data(data["within"]) if data.get("within") else None
        return cls(**stored.from_data(data), within=within)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Validation) and self._as_text() == other._as_text()

    def _as_text(self) -> str:
        """In which a list and a tuple are the same."""
        return json.dumps(self.to_data(), sort_keys=True)

    def __repr__(self) -> str:
        lines = [self.finding, *details_in_words(self.record), *self.notes]
        if self.within is not None:
            lines.append(f"Within the known strata: {self.within.finding}")
        if self.replicated:
            held = sum(row["replicates"] for row in self.replicated)
            lines.append(f"Pairs that replicate: {held:,} of {len(self.replicated):,}.")
        return "\n".join(lines)
