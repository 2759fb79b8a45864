"""The panel: a linear model of the ranks that a few dozen genes have among themselves."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import counted
from polars_tsp._core.parallel import Runner
from polars_tsp.results import SignatureRecord
from polars_tsp.search.top_k import TopK
from polars_tsp.signature.base import Signature, Terms
from polars_tsp.signature.folds import inner_folds
from polars_tsp.signature.model_options import TrainingOptions
from polars_tsp.signature.models.panel_ranks import centred_ranks, mean_ranks
from polars_tsp.signature.predictions import Predictions, unique_argmax
from polars_tsp.signature.rule import Rule
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.ranks import fractional_ranks
from polars_tsp.study.outcomes import OUTCOMES
from polars_tsp.study.outcomes.base import SLOPES

_SHOWN_GENES, _SHOWN_PAIRS = 4, 3
_USUAL_SHARE = 0.95
_LEAST_RADIUS = 0.01


class PanelGene(NamedTuple):
    """`weights` and `typical` have an entry for each class, or else one."""

    gene: str
    centre: float
    weights: tuple[float, ...]
    typical: tuple[float, ...]
    """Its mean rank in training."""


@dataclass(frozen=True, repr=False, kw_only=True)
class PanelSignature(Signature):
    """Its rules are the pairs that brought the genes in. Predictions use the genes alone."""

    model: ClassVar[str] = "panel"
    default_k: ClassVar[int] = 25

    intercepts: tuple[float, ...] = ()
    radius: float = 1.0
    """How far from `typical` the ranks of 95% of held-out samples lay."""
    panel: tuple[PanelGene, ...] = ()

    @classmethod
    def train(cls, training: TrainingSet, options: TrainingOptions, runner: Runner) -> Self:
        """Fit, and then calibrate on folds that repeat the search, as its own rows fit too well."""
        top_k = TopK(k=(options.sizes or [cls.default_k])[0], disjoint=options.disjoint)
        whole = cls._uncalibrated(training, top_k, runner, oriented=True)
        if not whole.rules:
            return whole
        own = training.labels
        sums, distances = np.full((len(own), len(whole.intercepts)), np.nan), []
        for held_out in inner_folds(training):
            part = training.take(np.flatnonzero(~held_out))
            if part.classes != training.classes:
                continue
            if (fitted := cls._uncalibrated(part, top_k, runner.quiet())).rules:
                ranks = fractional_ranks(training.values(fitted.genes)[held_out])
                sums[held_out] = fitted._sums(ranks) - np.mean(fitted.intercepts)
                distances += fitted._distances(ranks, own[held_out]).tolist()
        slope, shifts = SLOPES[0], np.zeros(sums.shape[1])
        if len(rows := np.flatnonzero(~np.isnan(sums[:, 0]) & (training.weights > 0))) > 1:
            slope, shifts = training.outcome.calibrate(sums[rows], rows, training.design)
        intercepts = _rounded(slope * np.array(whole.intercepts) + shifts)
        radius = np.quantile(distances or [whole.radius], _USUAL_SHARE, method="higher")
        return replace(
            whole,
            intercepts=intercepts if training.classes else whole.intercepts,
            radius=round(max(float(radius), _LEAST_RADIUS), 6),
            panel=tuple(
                PanelGene(gene, round(centre, 6), _rounded(weights, slope), _rounded(typical))
                for gene, centre, weights, typical in whole.panel
            ),
        )

    @classmethod
    def _uncalibrated(
        cls, training: TrainingSet, top_k: TopK, runner: Runner, *, oriented: bool = False
    ) -> Self:
        rules: tuple[Rule, ...] = ()
        for favours, contrast in training.contrasts():
            pairs = training.best_pairs(contrast, top_k, runner)
            rules += training.rules(
                training.oriented(contrast, pairs) if oriented else pairs, favours
            )
        genes = list(dict.fromkeys(gene for rule in rules for gene in rule[:2]))
        if not genes:
            return cls.of(training, rules=())
        ranks = fractional_ranks(training.values(genes))
        centres = mean_ranks(ranks, training.weights[:, None])[0]
        weights, intercepts = _fit_weights(centred_ranks(ranks, centres), training)
        typical = mean_ranks(ranks, training.outcome.members() * training.design.weights[:, None])
        entries = centres.tolist(), map(tuple, weights.tolist()), map(tuple, typical.T.tolist())
        return cls.of(
            training,
            rules=rules,
            intercepts=tuple(intercepts.tolist()),
            panel=tuple(map(PanelGene, genes, *entries)),
        )

    @property
    def genes(self) -> list[str]:
        return [entry.gene for entry in self.panel]

    def score(self, values: Reals) -> Predictions:
        ranks = fractional_ranks(values)
        scores = self._sums(ranks)
        winners = unique_argmax(scores)
        predicted = Predictions.of(
            OUTCOMES[self.task].link(scores), winners, "equally likely classes"
        )
        return replace(predicted, outlier_score=self._distances(ranks, winners) / self.radius)

    def terms(self, values: Reals) -> Terms:
        return self._terms(fractional_ranks(values))

    def decision_in_words(self) -> str:
        outcome = self._wording.prediction
        return f"The genes are ranked within the sample, and the weighted ranks give {outcome}."

    def method_in_words(self) -> str:
        against = ", chosen for each class against the rest," if len(self.classes) > 2 else ""
        equally = ", with classes weighed equally" if self.classes else ""
        return (
            f"The {len(self.panel):,} genes of {counted(len(self.rules), 'top-scoring pair')}"
            f"{against} were ranked within each sample, and a ridge {self._wording.regression} "
            f"regression was fitted to the ranks{equally}. Its scores were calibrated on inner "
            "folds that repeated the search."
        )

    def model_fault(self) -> str | None:
        parts = [part for entry in self.panel for part in (entry.weights, entry.typical)]
        if {len(part) for part in (self.intercepts, *parts)} != {len(self.classes) or 1}:
            return "'intercepts', 'weights' and 'typical' need one number a class"
        if not 2 <= len(self.genes) == len(set(self.genes)):
            return "'panel' needs two or more different genes"
        if not {gene for rule in self.rules for gene in rule[:2]} <= set(self.genes):
            return "a rule has a gene that 'panel' lacks"
        return None if self.radius > 0 else "'radius' must be above 0"

    @property
    def record(self) -> SignatureRecord:
        genes, pairs = self.leading_genes(), self.leading_pairs()
        return replace(super().record, leading_genes=genes, leading_pairs=pairs)

    def leading_genes(self) -> dict[str, str]:
        """For each class, or each end of an amount, the genes that weigh most, in words."""
        weights = np.reshape([entry.weights for entry in self.panel], (-1, len(self.classes) or 1))
        sides = self.classes or [f"a {end} {self._subject}" for end in ("higher", "lower")]
        return {
            str(side): ", ".join(
                f"{self.panel[at].gene} ({column[at]:.2g})"
                for at in np.argsort(-column, kind="stable")[:_SHOWN_GENES]
                if column[at] > 0
            )
            for side, column in zip(sides, np.hstack([weights, -weights]).T, strict=False)
        }

    def leading_pairs(self) -> list[str]:
        """The strongest few, in words."""
        scored = zip(self.in_words(), self.rules, strict=True)
        return [
            words for words, _ in sorted(scored, key=lambda each: -each[1].score)[:_SHOWN_PAIRS]
        ]

    def __repr__(self) -> str:
        lines = [self._title(f"a panel of {counted(len(self.panel), 'gene')}")]
        lines += [
            f"  High ranks for {side}: {genes}" for side, genes in self.leading_genes().items()
        ]
        return "\n".join(
            [*lines, *(f"  {pair}" for pair in self.leading_pairs()), self.decision_in_words()]
        )

    def _terms(self, ranks: Reals) -> Terms:
        centred = centred_ranks(ranks, np.array([entry.centre for entry in self.panel]))
        return Terms("gene", self.genes, centred, np.array([each.weights for each in self.panel]))

    def _sums(self, ranks: Reals) -> Reals:
        """Not a matrix product, whose last digits would depend on the other rows."""
        _, _, centred, weights = self._terms(ranks)
        sums = np.transpose([(centred * column).sum(axis=1) for column in weights.T])
        return np.asarray(sums + self.intercepts)

    def _distances(self, ranks: Reals, classes: NDArray[np.int64]) -> Reals:
        """The root of each row's mean squared difference from its class's typical ranks."""
        typical = np.transpose([entry.typical for entry in self.panel])[classes]
        present = np.maximum(np.count_nonzero(~np.isnan(ranks), axis=1), 1)
        return np.asarray(np.sqrt(np.nansum(np.square(ranks - typical), axis=1) / present))


def _fit_weights(ranks: Reals, training: TrainingSet) -> tuple[Reals, Reals]:
    """From rows × genes, centred: genes × classes (or × 1) of weights, and the intercepts."""
    outcome, shares = training.outcome, training.weights / training.weights.sum()
    scale = max(float(np.einsum("n,ng,ng->", shares, ranks, ranks)), 1e-12) ** 0.5
    fitted = outcome.regress(ranks.T / scale, training.design, shares, outcome.penalty)
    return fitted[:-1] / scale, fitted[-1]


def _rounded(numbers: Iterable[float], factor: float = 1) -> tuple[float, ...]:
    """Further digits are noise, and would differ between machines."""
    return tuple(float(f"{factor * number:.6g}") for number in numbers)
