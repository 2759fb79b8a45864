"""How well a signature predicts: the result of a cross-validation, or of a new cohort."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from polars_tsp._core.atomic import staged
from polars_tsp._core.checks import FilePath, counted
from polars_tsp.signature.predictions import name_classes
from polars_tsp.signature.rule import Label
from polars_tsp.signature.samples import beside
from polars_tsp.signature.validation import evaluation
from polars_tsp.signature.validation.evaluation import Outcomes
from polars_tsp.stats.metrics import Estimate
from polars_tsp.study.design import Design
from polars_tsp.study.target import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHARES = ("share_favoured", "share_others", "share_tied", "p_value", "p_adjusted")


def _figure(name: str, doc: str) -> Any:
    def value(self: "Validation") -> float | None:
        estimate = self.estimates.get(name)
        return None if estimate is None else estimate.value

    return property(value, doc=doc)


@dataclass(frozen=True, repr=False, kw_only=True)
class Validation:
    """How well signatures predicted samples that they never saw.

    A sample without a prediction counts as an error, or as a middling score. A figure is None
    where the kind of target has none. The fields are plain data.
    """

    outcomes: Outcomes
    samples: dict[str, list[Any]]
    """The identifiers, target and design, by column."""
    predicted: list[list[int]]
    """Repeats × samples: the position of the predicted class, or −1 for none."""
    scores: list[list[list[float | None]]]
    """Repeats × samples × classes, or × 1 for an amount or a risk."""
    score_name: str
    """Empty if only the predicted classes are known."""
    held_out_in: list[list[int]] = field(default_factory=list)
    """Repeats × samples: the fold, from 0. Empty for a new cohort."""
    chosen: list[list[tuple[str, str, Label]]] = field(default_factory=list)
    """For each fold of each repeat, the `a`, `b` and `favours` of its rules."""
    replicated: list[dict[str, Any]] = field(default_factory=list)
    """The rows of `replication`."""
    options: dict[str, Any]
    """The options in force, with the seed, and `folds` and `repeats` as they were run."""
    notes: list[str]
    within: "Validation | None" = None
    """Where a few strata were held out whole: the same for new samples of the known strata."""

    balanced_accuracy = _figure("balanced_accuracy", "The mean of the classes' sensitivities.")
    accuracy = _figure("accuracy", "The share of right predictions.")
    auc = _figure("auc", "The area under the ROC curve, or its mean over more than two classes.")
    sensitivity = _figure("sensitivity", "For the second of two classes, or the mean over more.")
    specificity = _figure("specificity", "For the second of two classes, or the mean over more.")
    log_loss = _figure("log_loss", "Of the probabilities, with the classes weighed equally.")
    concordance = _figure("concordance", "How often the earlier event had the higher risk.")
    hazard_ratio = _figure("hazard_ratio", "Of the risks above the median against the others.")
    correlation = _figure("correlation", "Pearson's, of predicted and actual amounts.")

    @property
    def classes(self) -> list[Label]:
        return self.outcomes.classes

    @property
    def chance(self) -> float:
        """The main figure of guessing. Of classes, only those that were tested count."""
        if not self.classes:
            return 0.5 * (self.outcomes.task == "survival")
        return 1 / len(set(compress(self.outcomes.actual, self.outcomes.weights)))

    @property
    def beats_chance(self) -> bool:
        """Whether the whole interval of the main figure lies above `chance`."""
        return bool(next(iter(self.estimates.values())).low > self.chance)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Each figure with its 95% interval, the main one first. Repeats are averaged."""
        return evaluation.overall(self)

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
            | {n + end: x for n, each in found.items() for end, x in zip(ends, each, strict=True)}
            for label, found in evaluation.by_class(self).items()
        )

    @property
    def confusion(self) -> pl.DataFrame:
        """One row for each `actual` class: `predicted_<class>` counts, then `no_prediction`."""
        names = [*(f"predicted_{label}" for label in self.classes), "no_prediction"]
        counts = np.zeros((len(self.classes), len(names)), dtype=np.int64)
        if self.classes:  # No prediction is −1, so it lands in the last column.
            np.add.at(counts, (np.array(self.outcomes.actual), np.array(self.predicted)), 1)
        return pl.DataFrame({"actual": self.classes} | dict(zip(names, counts.T, strict=True)))

    @property
    def predictions(self) -> pl.DataFrame:
        """`samples`, with any `repeat` and `fold` (from 1), `prediction` and each class's score."""
        n_repeats, results = len(self.predicted), dict[str, Any]()
        if self.held_out_in:
            results["repeat"] = np.repeat(np.arange(n_repeats), len(self.predicted[0])) + 1
            results["fold"] = np.ravel(self.held_out_in) + 1
        by_class = np.concatenate(np.array(self.scores, dtype=np.float64)).T
        scores = [pl.Series(column, nan_to_null=True) for column in by_class]
        results["prediction"] = (
            name_classes(self.classes, np.ravel(self.predicted)) if self.classes else scores[0]
        )
        if self.score_name:
            named = zip(self.classes, scores, strict=False)
            results |= {f"{self.score_name}_{label}": score for label, score in named}
        samples = [pl.Series(name, cells * n_repeats) for name, cells in self.samples.items()]
        return beside(samples, pl.DataFrame(results))

    @property
    def recurrence(self) -> pl.DataFrame:
        """`a, b, favours, n_folds, share`: how many folds chose each rule, most frequent first."""
        rules = [rule for fold in self.chosen for rule in fold]
        return (
            pl.DataFrame(rules, self._rule_types, orient="row")
            .group_by(*self._rule_types, maintain_order=True)
            .agg(n_folds=pl.len().cast(pl.Int64))
            .with_columns(share=pl.col("n_folds") / len(self.chosen))
            .sort("n_folds", descending=True, maintain_order=True)
        )

    @property
    def replication(self) -> pl.DataFrame:
        """Each pair in a new cohort: how often a > b on each side, and whether it `replicates`."""
        types = {"n_used": pl.Int64(), **dict.fromkeys(_SHARES, pl.Float64())}
        return pl.DataFrame(
            self.replicated, self._rule_types | types | {"replicates": pl.Boolean()}
        )

    @property
    def finding(self) -> str:
        """The main figures in words."""
        shown = [
            f"{evaluation.TITLES[name]} {each}" for name, each in list(self.estimates.items())[:2]
        ]
        where = counted(len(self.outcomes.actual), "new sample")
        if self.held_out_in:
            folding = "{repeats:,} × {folds:,}-fold".format_map(self.options)
            where = f"{folding} cross-validation of {where.replace(' new', '')}"
        figures = ", ".join([f"{shown[0]} against {self.chance:.2f} by chance", *shown[1:]])
        return f"{figures[0].upper()}{figures[1:]}, in {where}."

    def plot(self) -> "Figure":
        """ROC and calibration curves, Kaplan–Meier curves, or predicted against actual amounts."""
        from polars_tsp.report.figures.validation import plot_validation

        return plot_validation(self)

    def write_report(self, path: FilePath) -> None:
        """Write one HTML file that needs nothing else, whole or not at all."""
        from polars_tsp.report.signature import render_validation

        with staged(path) as draft:
            draft.write_bytes(render_validation(self).encode())

    def to_data(self) -> dict[str, Any]:
        """What `json.dumps` can write and `from_data` takes back."""
        return asdict(self)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        data = data if "outcomes" in data else _from_first_layout(data)
        rebuilt: dict[str, Any] = {
            "outcomes": Outcomes(**data["outcomes"]),
            "chosen": [[tuple(rule) for rule in fold] for fold in data["chosen"]],
            "within": data["within"] and cls.from_data(data["within"]),
        }
        return cls(**data | rebuilt)

    def __repr__(self) -> str:
        lines = [self.finding, *self.notes]
        if self.within is not None:
            lines.append(f"Within the known strata: {self.within.finding}")
        if self.replicated:
            held = sum(row["replicates"] for row in self.replicated)
            lines.append(f"Pairs that replicate: {held:,} of {len(self.replicated):,}.")
        return "\n".join(lines)

    @property
    def _rule_types(self) -> dict[str, pl.DataType]:
        favours = pl.Series(self.classes).dtype if self.classes else pl.String()
        return {"a": pl.String(), "b": pl.String(), "favours": favours}


def _from_first_layout(data: dict[str, Any]) -> dict[str, Any]:
    """What version 0.1 stored: predicted classes without scores, of independent samples."""
    rest = dict(data)
    classes, actual = rest.pop("classes"), np.array(rest.pop("actual"))
    target = Target(data["options"]["target"], "classification", actual, actual >= 0)
    design = Design.plain(len(actual))
    outcomes = Outcomes.of(target, design, tuple(classes), actual, design.weights)
    scores = np.full((len(data["predicted"]), len(actual), len(classes)), None).tolist()
    return rest | {"outcomes": asdict(outcomes), "scores": scores, "score_name": "", "within": None}
